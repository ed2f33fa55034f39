-- Ciphertext does not compress, and trying takes longer than storing it.
ALTER TABLE "run_entries" ALTER COLUMN "entries" SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
ALTER TABLE "stored_responses" ALTER COLUMN "text" SET STORAGE EXTERNAL;
ALTER TABLE "passages" ALTER COLUMN "text" SET STORAGE EXTERNAL;
