-- CreateTable
CREATE TABLE "budgets" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "budgets_pkey" PRIMARY KEY ("tenant","name")
);

-- CreateTable
CREATE TABLE "prices" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "prices_pkey" PRIMARY KEY ("tenant","name")
);

-- CreateTable
CREATE TABLE "usage" (
    "tenant" TEXT NOT NULL,
    "day" DATE NOT NULL,
    "id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "user" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "requests" BIGINT NOT NULL,
    "input_tokens" BIGINT NOT NULL,
    "output_tokens" BIGINT NOT NULL,
    "cache_read_tokens" BIGINT NOT NULL,
    "cache_write_tokens" BIGINT NOT NULL,
    "reasoning_tokens" BIGINT NOT NULL,
    "cost" DOUBLE PRECISION NOT NULL,
    "estimated_requests" BIGINT NOT NULL,
    "unpriced_requests" BIGINT NOT NULL,

    CONSTRAINT "usage_pkey" PRIMARY KEY ("tenant","day","id")
);

-- CreateTable
CREATE TABLE "run_rounds" (
    "tenant" TEXT NOT NULL,
    "run_id" TEXT NOT NULL,
    "seq" BIGSERIAL NOT NULL,
    "time" TIMESTAMPTZ(3) NOT NULL,
    "provider" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "fallback" BOOLEAN NOT NULL,
    "input_tokens" INTEGER NOT NULL,
    "output_tokens" INTEGER NOT NULL,
    "cache_read_tokens" INTEGER NOT NULL,
    "cache_write_tokens" INTEGER NOT NULL,
    "reasoning_tokens" INTEGER NOT NULL,
    "cost" DOUBLE PRECISION,
    "estimated" BOOLEAN NOT NULL,

    CONSTRAINT "run_rounds_pkey" PRIMARY KEY ("tenant","run_id","seq")
);

-- CreateTable
CREATE TABLE "budget_counters" (
    "tenant" TEXT NOT NULL,
    "budget" TEXT NOT NULL,
    "start" DATE NOT NULL,
    "subject" TEXT NOT NULL,
    "requests" DOUBLE PRECISION NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,
    "cost" DOUBLE PRECISION NOT NULL,
    "announced" INTEGER NOT NULL,

    CONSTRAINT "budget_counters_pkey" PRIMARY KEY ("tenant","budget","start","subject")
);

-- CreateTable
CREATE TABLE "reporters" (
    "id" TEXT NOT NULL,
    "sequence" DOUBLE PRECISION NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "reporters_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "reservations" (
    "id" TEXT NOT NULL,
    "reporter" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "user" TEXT NOT NULL,
    "day" DATE NOT NULL,
    "rounds" DOUBLE PRECISION NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,
    "cost" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "reservations_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "usage_tenant_user_day_idx" ON "usage"("tenant", "user", "day");

-- CreateIndex
CREATE INDEX "usage_day_idx" ON "usage"("day");

-- CreateIndex
CREATE INDEX "run_rounds_time_idx" ON "run_rounds"("time");

-- CreateIndex
CREATE INDEX "reservations_tenant_day_idx" ON "reservations"("tenant", "day");
