-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "votes" TEXT;

-- AlterTable
ALTER TABLE "members" ADD COLUMN     "groups" TEXT[] DEFAULT ARRAY[]::TEXT[];
