-- CreateTable
CREATE TABLE "slack_channels" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "slack_channels_pkey" PRIMARY KEY ("tenant","name")
);

-- CreateTable
CREATE TABLE "slack_messages" (
    "approval_id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "channel_id" TEXT,
    "ts" TEXT,
    "leased_until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "slack_messages_pkey" PRIMARY KEY ("approval_id","name")
);

-- CreateIndex
CREATE INDEX "slack_messages_tenant_name_idx" ON "slack_messages"("tenant", "name");

-- AddForeignKey
ALTER TABLE "slack_messages" ADD CONSTRAINT "slack_messages_approval_id_fkey" FOREIGN KEY ("approval_id") REFERENCES "approvals"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slack_messages" ADD CONSTRAINT "slack_messages_tenant_name_fkey" FOREIGN KEY ("tenant", "name") REFERENCES "slack_channels"("tenant", "name") ON DELETE CASCADE ON UPDATE CASCADE;
