-- An open attempt does not say which member may confirm it. It lasts ten minutes, and is begun again.
DELETE FROM "oauth_attempts";
ALTER TABLE "oauth_attempts"
  DROP COLUMN "member",
  ADD COLUMN "member_id" TEXT NOT NULL,
  ADD COLUMN "confirmation_hash" TEXT,
  ALTER COLUMN "state_hash" DROP NOT NULL;

-- A stored grant holds its issuer sealed. It is copied here when the grant is renewed by discovery, or destroyed.
CREATE TABLE "oauth_issuers" (
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "issuer" TEXT NOT NULL,

    CONSTRAINT "oauth_issuers_pkey" PRIMARY KEY ("tenant","source")
);
