-- CreateTable
CREATE TABLE "sinks" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "seq" BIGINT NOT NULL DEFAULT 0,
    "delivered_at" TIMESTAMPTZ(3),
    "due_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "lease" TEXT,
    "leased_until" TIMESTAMPTZ(3),
    "batch_bytes" INTEGER,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "error_at" TIMESTAMPTZ(3),

    CONSTRAINT "sinks_pkey" PRIMARY KEY ("tenant","name")
);
