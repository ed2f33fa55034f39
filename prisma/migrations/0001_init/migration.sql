-- CreateTable
CREATE TABLE "audit_events" (
    "tenant" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "ref" UUID NOT NULL,
    "header" TEXT NOT NULL,
    "prev" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "stored_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "audit_events_pkey" PRIMARY KEY ("tenant","seq")
);

-- CreateTable
CREATE TABLE "audit_payloads" (
    "tenant" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "salt" TEXT NOT NULL,
    "payload" TEXT NOT NULL,

    CONSTRAINT "audit_payloads_pkey" PRIMARY KEY ("tenant","seq")
);

-- CreateTable
CREATE TABLE "audit_calls" (
    "ref" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "time" BIGINT,
    "seq" BIGINT NOT NULL,
    "seqs" BIGINT[],
    "size" BIGINT NOT NULL,
    "source" TEXT,
    "tool" TEXT,
    "decision" TEXT,
    "outcome" TEXT,
    "duration_ms" DOUBLE PRECISION,
    "terms" BIGINT[],

    CONSTRAINT "audit_calls_pkey" PRIMARY KEY ("ref")
);

-- CreateTable
CREATE TABLE "audit_entries" (
    "tenant" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "audit_entries_pkey" PRIMARY KEY ("tenant","type","seq")
);

-- CreateTable
CREATE TABLE "audit_projections" (
    "tenant" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "audit_projections_pkey" PRIMARY KEY ("tenant")
);

-- CreateTable
CREATE TABLE "tool_definitions" (
    "tenant" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "definition" TEXT NOT NULL,

    CONSTRAINT "tool_definitions_pkey" PRIMARY KEY ("tenant","fingerprint")
);

-- CreateTable
CREATE TABLE "signing_keys" (
    "purpose" TEXT NOT NULL,
    "private_key" TEXT NOT NULL,

    CONSTRAINT "signing_keys_pkey" PRIMARY KEY ("purpose")
);

-- CreateTable
CREATE TABLE "members" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "grants" JSONB NOT NULL,
    "expires_at" TIMESTAMPTZ(3),
    "revision" INTEGER NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "members_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "tenants" (
    "name" TEXT NOT NULL,
    "egress" TEXT[],
    "inline_egress" TEXT[],
    "limits" JSONB NOT NULL,
    "retention_days" INTEGER,
    "record_prompts" BOOLEAN NOT NULL,
    "rules" JSONB NOT NULL DEFAULT '[]',
    "revision" INTEGER NOT NULL,
    "settings_revision" INTEGER NOT NULL,
    "rules_revision" INTEGER NOT NULL DEFAULT 0,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "deleted_at" TIMESTAMPTZ(3),

    CONSTRAINT "tenants_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "keys" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "expires_at" TIMESTAMPTZ(3),
    "revision" INTEGER NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "keys_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "providers" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "providers_pkey" PRIMARY KEY ("tenant","name")
);

-- CreateTable
CREATE TABLE "sources" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "generation" INTEGER NOT NULL DEFAULT 0,
    "pinned" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "sources_pkey" PRIMARY KEY ("tenant","name")
);

-- CreateTable
CREATE TABLE "pins" (
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "definition" TEXT NOT NULL,
    "accepted" BOOLEAN NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "pins_pkey" PRIMARY KEY ("tenant","source","fingerprint")
);

-- CreateTable
CREATE TABLE "stdio_reports" (
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "report" TEXT NOT NULL,

    CONSTRAINT "stdio_reports_pkey" PRIMARY KEY ("tenant","source")
);

-- CreateTable
CREATE TABLE "oauth_grants" (
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "sealed" TEXT,
    "lease" TEXT,
    "lease_until" TIMESTAMPTZ(3),

    CONSTRAINT "oauth_grants_pkey" PRIMARY KEY ("tenant","source")
);

-- CreateTable
CREATE TABLE "oauth_attempts" (
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "state_hash" TEXT NOT NULL,
    "member" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "oauth_attempts_pkey" PRIMARY KEY ("tenant","source")
);

-- CreateTable
CREATE TABLE "runs" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "app" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "idempotency" TEXT,
    "request_digest" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "fence" INTEGER NOT NULL DEFAULT 1,
    "lease_until" TIMESTAMPTZ(3) NOT NULL,
    "commits" INTEGER NOT NULL DEFAULT 0,
    "calls" TEXT NOT NULL DEFAULT '[]',
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "runs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "run_entries" (
    "run_id" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "entries" TEXT NOT NULL,

    CONSTRAINT "run_entries_pkey" PRIMARY KEY ("run_id","seq")
);

-- CreateTable
CREATE TABLE "conversations" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "called" TEXT[],
    "tainted" BOOLEAN NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "conversations_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "stored_responses" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "stored_responses_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "approvals" (
    "id" TEXT NOT NULL,
    "seq" BIGSERIAL NOT NULL,
    "tenant" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "sharing" TEXT NOT NULL,
    "audience" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "call_id" TEXT NOT NULL,
    "source" TEXT,
    "request" TEXT,
    "status" TEXT NOT NULL DEFAULT 'pending',
    "open" BOOLEAN NOT NULL DEFAULT true,
    "spent" BOOLEAN NOT NULL DEFAULT false,
    "told" BOOLEAN NOT NULL DEFAULT false,
    "approver" TEXT,
    "reason" TEXT,
    "expiry_reason" TEXT,
    "result" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "decided_at" TIMESTAMPTZ(3),
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "approvals_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "approval_waits" (
    "approval_id" TEXT NOT NULL,
    "run_id" TEXT NOT NULL,

    CONSTRAINT "approval_waits_pkey" PRIMARY KEY ("approval_id","run_id")
);

-- CreateTable
CREATE TABLE "webhooks" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "webhooks_pkey" PRIMARY KEY ("tenant","name")
);

-- CreateTable
CREATE TABLE "webhook_deliveries" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "body" TEXT NOT NULL,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "due_at" TIMESTAMPTZ(3) NOT NULL,
    "leased_until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "webhook_deliveries_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "installation" (
    "id" INTEGER NOT NULL,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "key_check" TEXT NOT NULL,

    CONSTRAINT "installation_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "audit_events_ref_key" ON "audit_events"("ref");

-- CreateIndex
CREATE INDEX "audit_calls_tenant_time_seq_idx" ON "audit_calls"("tenant", "time", "seq");

-- CreateIndex
CREATE INDEX "audit_calls_terms_idx" ON "audit_calls" USING GIN ("terms");

-- CreateIndex
CREATE UNIQUE INDEX "members_hash_key" ON "members"("hash");

-- CreateIndex
CREATE INDEX "tenants_revision_idx" ON "tenants"("revision");

-- CreateIndex
CREATE UNIQUE INDEX "keys_hash_key" ON "keys"("hash");

-- CreateIndex
CREATE INDEX "keys_tenant_id_idx" ON "keys"("tenant", "id");

-- CreateIndex
CREATE UNIQUE INDEX "oauth_attempts_state_hash_key" ON "oauth_attempts"("state_hash");

-- CreateIndex
CREATE UNIQUE INDEX "runs_idempotency_key" ON "runs"("idempotency");

-- CreateIndex
CREATE INDEX "runs_expires_at_idx" ON "runs"("expires_at");

-- CreateIndex
CREATE INDEX "conversations_expires_at_idx" ON "conversations"("expires_at");

-- CreateIndex
CREATE INDEX "stored_responses_expires_at_idx" ON "stored_responses"("expires_at");

-- CreateIndex
CREATE INDEX "approvals_sharing_idx" ON "approvals"("sharing");

-- CreateIndex
CREATE INDEX "approvals_tenant_seq_idx" ON "approvals"("tenant", "seq");

-- CreateIndex
CREATE INDEX "approvals_open_expires_at_idx" ON "approvals"("open", "expires_at");

-- CreateIndex
CREATE INDEX "approval_waits_run_id_idx" ON "approval_waits"("run_id");

-- CreateIndex
CREATE INDEX "webhook_deliveries_tenant_name_due_at_idx" ON "webhook_deliveries"("tenant", "name", "due_at");

-- CreateIndex
CREATE INDEX "webhook_deliveries_due_at_idx" ON "webhook_deliveries"("due_at");

-- AddForeignKey
ALTER TABLE "keys" ADD CONSTRAINT "keys_tenant_fkey" FOREIGN KEY ("tenant") REFERENCES "tenants"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "providers" ADD CONSTRAINT "providers_tenant_fkey" FOREIGN KEY ("tenant") REFERENCES "tenants"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "sources" ADD CONSTRAINT "sources_tenant_fkey" FOREIGN KEY ("tenant") REFERENCES "tenants"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "pins" ADD CONSTRAINT "pins_tenant_source_fkey" FOREIGN KEY ("tenant", "source") REFERENCES "sources"("tenant", "name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "stdio_reports" ADD CONSTRAINT "stdio_reports_tenant_source_fkey" FOREIGN KEY ("tenant", "source") REFERENCES "sources"("tenant", "name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "run_entries" ADD CONSTRAINT "run_entries_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "approval_waits" ADD CONSTRAINT "approval_waits_approval_id_fkey" FOREIGN KEY ("approval_id") REFERENCES "approvals"("id") ON DELETE CASCADE ON UPDATE CASCADE;
