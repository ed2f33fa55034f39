-- CreateTable
CREATE TABLE "issuers" (
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "lookup" TEXT NOT NULL DEFAULT '',

    CONSTRAINT "issuers_pkey" PRIMARY KEY ("tenant","name")
);

-- CreateIndex
CREATE INDEX "issuers_lookup_idx" ON "issuers"("lookup");
