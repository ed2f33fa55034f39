ALTER TABLE "sources"
  ADD COLUMN "listing" TEXT,
  ADD COLUMN "announced" INTEGER NOT NULL DEFAULT 0,
  ADD COLUMN "announced_since" TIMESTAMPTZ(3);

ALTER TABLE "pins"
  ADD COLUMN "hints" TEXT NOT NULL DEFAULT '{}',
  ADD COLUMN "listed" BOOLEAN NOT NULL DEFAULT false,
  ADD COLUMN "personal" BOOLEAN NOT NULL DEFAULT false,
  ADD COLUMN "missed" BOOLEAN NOT NULL DEFAULT false;

-- The next listing is compared with what was accepted. Postgres reads no JSON that holds a NUL or half a surrogate pair.
UPDATE "pins" SET "listed" = "accepted", "hints" = coalesce(
  nullif((regexp_replace("definition", '\\u(0000|d[89a-f][0-9a-f]{2})', '\\ufffd', 'gi')::json -> 'annotations')::text, 'null'),
  '{}');
