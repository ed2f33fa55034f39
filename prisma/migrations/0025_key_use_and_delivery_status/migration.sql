-- AlterTable
ALTER TABLE "keys" ADD COLUMN     "last_used_at" TIMESTAMPTZ(3),
ADD COLUMN     "prefix" TEXT;

-- CreateTable
CREATE TABLE "delivery_statuses" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "delivered_at" TIMESTAMPTZ(3),
    "failures" INTEGER NOT NULL,
    "error" TEXT,
    "error_at" TIMESTAMPTZ(3),

    CONSTRAINT "delivery_statuses_pkey" PRIMARY KEY ("tenant","name")
);
