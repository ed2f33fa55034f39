-- CreateTable
CREATE TABLE "mcp_sign_ins" (
    "id" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "issuer" TEXT NOT NULL,
    "binding" TEXT NOT NULL,
    "user" TEXT NOT NULL,
    "client_hash" TEXT NOT NULL,
    "client_name" TEXT NOT NULL,
    "client_url" TEXT,
    "redirect_uri" TEXT NOT NULL,
    "resource" TEXT,
    "generation" INTEGER NOT NULL DEFAULT 0,
    "sealed" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "refreshed_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "mcp_sign_ins_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "mcp_sign_ins_tenant_user_idx" ON "mcp_sign_ins"("tenant", "user");

-- CreateIndex
CREATE INDEX "mcp_sign_ins_tenant_created_at_id_idx" ON "mcp_sign_ins"("tenant", "created_at", "id");

-- CreateIndex
CREATE INDEX "mcp_sign_ins_expires_at_idx" ON "mcp_sign_ins"("expires_at");

-- AddForeignKey
ALTER TABLE "mcp_sign_ins" ADD CONSTRAINT "mcp_sign_ins_tenant_issuer_fkey" FOREIGN KEY ("tenant", "issuer") REFERENCES "issuers"("tenant", "name") ON DELETE CASCADE ON UPDATE CASCADE;
