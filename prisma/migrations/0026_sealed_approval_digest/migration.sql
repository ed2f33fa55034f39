-- AlterTable
ALTER TABLE "approvals" ALTER COLUMN "digest" DROP NOT NULL;
