CREATE TABLE "connections" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "voucher" TEXT NOT NULL,
    "user" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "lease" TEXT,
    "lease_until" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "connections_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "connections_tenant_owner_source_key" ON "connections"("tenant", "owner", "source");
CREATE INDEX "connections_tenant_source_id_idx" ON "connections"("tenant", "source", "id");

CREATE TABLE "connection_attempts" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "secret_hash" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "connection_attempts_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "connection_attempts_secret_hash_key" ON "connection_attempts"("secret_hash");
CREATE INDEX "connection_attempts_tenant_owner_source_idx" ON "connection_attempts"("tenant", "owner", "source");
CREATE INDEX "connection_attempts_expires_at_idx" ON "connection_attempts"("expires_at");
