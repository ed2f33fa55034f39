CREATE TABLE "place" (
    "id" INTEGER NOT NULL,
    "installation" TEXT NOT NULL,
    "storage" TEXT NOT NULL,
    "file" TEXT,
    "file_birth" TEXT,

    CONSTRAINT "place_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "restores" (
    "id" TEXT NOT NULL,
    "time" TIMESTAMPTZ(3) NOT NULL,
    "cause" TEXT NOT NULL,
    "approvals_expired" INTEGER NOT NULL,
    "runs_closed" INTEGER NOT NULL,
    "reviewed_at" TIMESTAMPTZ(3),
    "reviewed_by" TEXT,

    CONSTRAINT "restores_pkey" PRIMARY KEY ("id")
);
