-- AlterTable
ALTER TABLE "conversations" ADD COLUMN     "scope" TEXT;

-- AlterTable
ALTER TABLE "tenants" ADD COLUMN     "legal_hold" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "erasure_marks" (
    "ref" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "erased_at" TIMESTAMPTZ(3) NOT NULL,
    "pending" BOOLEAN NOT NULL,

    CONSTRAINT "erasure_marks_pkey" PRIMARY KEY ("ref")
);

-- CreateIndex
CREATE INDEX "erasure_marks_tenant_pending_idx" ON "erasure_marks"("tenant", "pending");

-- CreateIndex
CREATE INDEX "erasure_marks_erased_at_idx" ON "erasure_marks"("erased_at");
