import { Controller, Get, Param } from '@nestjs/common';
import { storedDocumentSchema, type StoredDocument } from '@toolgate/contracts';
import { Allow } from '../../platform/access/access';
import { Database } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { Returns } from '../../platform/http/returns';
import { StoredDocuments } from './stored-documents';

@Controller('admin/v1/tenants/:tenant/sources/:label/openapi')
export class OpenApiController {
  constructor(
    private readonly database: Database,
    private readonly documents: StoredDocuments,
  ) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(storedDocumentSchema, 'Read the OpenAPI document that was stored with a source')
  async read(@Param('tenant') tenant: string, @Param('label') label: string): Promise<StoredDocument> {
    const stored = await this.documents.read(this.database, tenant, label);
    if (!stored) throw notFound('stored OpenAPI document of the source', label);
    return stored;
  }
}
