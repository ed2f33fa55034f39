CREATE TABLE "openapi_documents" (
    "tenant" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "sha256" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,

    CONSTRAINT "openapi_documents_pkey" PRIMARY KEY ("tenant","source")
);
ALTER TABLE "openapi_documents" ADD CONSTRAINT "openapi_documents_tenant_source_fkey" FOREIGN KEY ("tenant", "source") REFERENCES "sources"("tenant", "name") ON DELETE CASCADE ON UPDATE CASCADE;
