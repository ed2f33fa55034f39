import { Body, Controller, Get, Param, Put, Query } from '@nestjs/common';
import {
  configDiffSchema,
  configDocumentSchema,
  forceQuerySchema,
  warningsField,
  type ConfigDiff,
  type ConfigDocument,
  type Member,
} from '@toolgate/contracts';
import { z } from 'zod';
import { CurrentAuthor, type RequestAuthor } from '../../changes/current-author';
import { Allow, CurrentMember, MissingTenantToo } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import type { Versioned } from '../../platform/http/versioned';
import { ConfigDocuments } from './config-documents';

const applyQuerySchema = forceQuerySchema.extend({ dry_run: z.stringbool().default(false) });
type ApplyQuery = z.infer<typeof applyQuerySchema>;

@Controller('admin/v1/tenants/:tenant/config')
export class DocumentController {
  constructor(private readonly documents: ConfigDocuments) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(configDocumentSchema, 'Export providers, sources, rules and webhooks, without secrets')
  export(@Param('tenant') tenant: string): Promise<Versioned<object>> {
    return this.documents.export(tenant);
  }

  @Put()
  @Allow('operator')
  @MissingTenantToo()
  @Returns(configDiffSchema, 'Make the tenant match a document, all or nothing')
  apply(
    @CurrentAuthor() author: RequestAuthor,
    @CurrentMember() member: Member,
    @Body({ schema: configDocumentSchema.extend(warningsField) }) document: ConfigDocument,
    @Query({ schema: applyQuerySchema }) query: ApplyQuery,
  ): Promise<ConfigDiff> {
    return this.documents.apply(author, member, document, { dryRun: query.dry_run, force: query.force });
  }
}
