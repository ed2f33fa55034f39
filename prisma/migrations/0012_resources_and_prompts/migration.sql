-- Stored sources were registered for their tools alone, so they expose nothing else until an operator allows it.
UPDATE "sources" SET "settings" = '{"allowed_resources": [], "allowed_prompts": []}'::jsonb || "settings";

-- CreateTable
CREATE TABLE "subscriptions" (
    "tenant" TEXT NOT NULL,
    "client" TEXT NOT NULL,
    "uri_hash" TEXT NOT NULL,
    "uri" TEXT NOT NULL,
    "label" TEXT NOT NULL,
    "own" TEXT NOT NULL,
    "user" TEXT,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "subscriptions_pkey" PRIMARY KEY ("tenant","client","uri_hash")
);

-- CreateIndex
CREATE INDEX "subscriptions_tenant_label_idx" ON "subscriptions"("tenant", "label");

-- CreateIndex
CREATE INDEX "subscriptions_tenant_user_idx" ON "subscriptions"("tenant", "user");

-- CreateIndex
CREATE INDEX "subscriptions_expires_at_idx" ON "subscriptions"("expires_at");

-- AddForeignKey
ALTER TABLE "subscriptions" ADD CONSTRAINT "subscriptions_tenant_label_fkey" FOREIGN KEY ("tenant", "label") REFERENCES "sources"("tenant", "name") ON DELETE CASCADE ON UPDATE CASCADE;
