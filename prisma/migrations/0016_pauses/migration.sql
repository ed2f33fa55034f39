CREATE TABLE "pauses" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "app" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "user_digest" TEXT,
    "run_id" TEXT,
    "sealed" TEXT NOT NULL,
    "unanswered" INTEGER NOT NULL,
    "taken" BOOLEAN NOT NULL DEFAULT false,
    "ended" BOOLEAN NOT NULL DEFAULT false,
    "alive_until" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "pauses_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "pauses_run_id_idx" ON "pauses"("run_id");
CREATE INDEX "pauses_tenant_user_digest_idx" ON "pauses"("tenant", "user_digest");
CREATE INDEX "pauses_expires_at_idx" ON "pauses"("expires_at");
