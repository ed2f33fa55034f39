-- CreateTable
CREATE TABLE "passages" (
    "id" TEXT NOT NULL,
    "seq" BIGSERIAL NOT NULL,
    "tenant" TEXT NOT NULL,
    "user" TEXT NOT NULL,
    "conversation" TEXT NOT NULL,
    "size" INTEGER NOT NULL,
    "text" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "passages_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "passages_conversation_seq_idx" ON "passages"("conversation", "seq");

-- CreateIndex
CREATE INDEX "passages_expires_at_idx" ON "passages"("expires_at");
