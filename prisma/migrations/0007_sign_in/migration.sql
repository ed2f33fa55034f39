-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "approver_id" TEXT;

-- CreateTable
CREATE TABLE "sign_in" (
    "id" INTEGER NOT NULL,
    "settings" JSONB NOT NULL,
    "client_secret" TEXT,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "sign_in_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "member_sessions" (
    "id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "member_id" TEXT NOT NULL,
    "person" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "member_sessions_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "member_sessions_hash_key" ON "member_sessions"("hash");

-- CreateIndex
CREATE INDEX "member_sessions_member_id_idx" ON "member_sessions"("member_id");
