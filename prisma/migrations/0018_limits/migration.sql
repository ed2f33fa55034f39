CREATE TABLE "limit_meters" (
    "id" SERIAL NOT NULL,
    "tenant" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "rule" JSONB NOT NULL,
    "window_seconds" INTEGER NOT NULL,
    "read_through" BIGINT NOT NULL,
    "revision" INTEGER,
    "started_at" TIMESTAMPTZ(3),
    "caught_up" BOOLEAN NOT NULL DEFAULT false,
    "expires_at" TIMESTAMPTZ(3),

    CONSTRAINT "limit_meters_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "limit_entries" (
    "meter" INTEGER NOT NULL,
    "bucket" UUID NOT NULL,
    "time" BIGINT NOT NULL,
    "call" UUID NOT NULL,
    "amount" DECIMAL(78,18) NOT NULL,
    "running" DECIMAL(78,18) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "limit_entries_pkey" PRIMARY KEY ("meter","bucket","time")
);

CREATE TABLE "unsent_calls" (
    "call" UUID NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "unsent_calls_pkey" PRIMARY KEY ("call")
);

CREATE INDEX "limit_meters_tenant_digest_idx" ON "limit_meters"("tenant", "digest");

CREATE INDEX "limit_entries_expires_at_idx" ON "limit_entries"("expires_at");

CREATE UNIQUE INDEX "limit_entries_call_meter_key" ON "limit_entries"("call", "meter");

CREATE INDEX "unsent_calls_expires_at_idx" ON "unsent_calls"("expires_at");
