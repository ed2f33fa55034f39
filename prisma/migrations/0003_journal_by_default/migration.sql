ALTER TABLE "runs"
    ADD COLUMN "tools" TEXT,
    ADD COLUMN "fingerprint" TEXT,
    ADD COLUMN "attendant" TEXT,
    ADD COLUMN "attended_at" TIMESTAMPTZ(3),
    ADD COLUMN "attended_until" TIMESTAMPTZ(3),
    ADD COLUMN "delivered" BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN "stands_in" BOOLEAN NOT NULL DEFAULT false;

CREATE INDEX "runs_fingerprint_delivered_created_at_idx" ON "runs"("fingerprint", "delivered", "created_at");

CREATE INDEX "runs_tools_idx" ON "runs"("tools");

CREATE TABLE "run_answers" (
    "answer" TEXT NOT NULL,
    "run_id" TEXT NOT NULL,

    CONSTRAINT "run_answers_pkey" PRIMARY KEY ("answer","run_id"),
    CONSTRAINT "run_answers_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE INDEX "run_answers_run_id_idx" ON "run_answers"("run_id");

CREATE TABLE "tool_lists" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "fresh_until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "tool_lists_pkey" PRIMARY KEY ("id")
);

ALTER TABLE "conversations"
    ADD COLUMN "call_ids" TEXT[] DEFAULT ARRAY[]::TEXT[],
    ADD COLUMN "earlier" TEXT NOT NULL DEFAULT '[]',
    ADD COLUMN "revision" INTEGER NOT NULL DEFAULT 0;

ALTER TABLE "approval_waits" ADD COLUMN "call" TEXT;
