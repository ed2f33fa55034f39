import { Readable } from 'node:stream';
import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiProduces, ApiTags } from '@nestjs/swagger';
import type { StoredEvent } from '@toolgate/audit-chain';
import {
  changeRecordSchema,
  checkpointSchema,
  exportQuerySchema,
  loggedEventSchema,
  pageQuerySchema,
  pageSchema,
  publicKeysSchema,
  type Checkpoint,
  type ExportQuery,
  type Page,
  type PageQuery,
  type PublicKeys,
} from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Allow, DeletedTenantToo } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { SigningKeys } from '../../platform/secrets/signing-keys';
import { ChainService } from './chain.service';

const MEDIA_TYPES = { jsonl: 'application/x-ndjson', csv: 'text/csv' };

@ApiTags('audit')
@Controller('admin/v1/tenants/:tenant')
@Allow('operator', 'auditor')
@DeletedTenantToo()
export class ChainController {
  constructor(
    private readonly chain: ChainService,
    private readonly keys: SigningKeys,
  ) {}

  @Get('changes')
  @Returns(pageSchema(changeRecordSchema), 'List changes to the configuration, newest first')
  changes(
    @Param('tenant') tenant: string,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Promise<Page<StoredEvent>> {
    return this.chain.list(tenant, 'change', query);
  }

  @Get('audit/quarantine')
  @Returns(pageSchema(loggedEventSchema), 'List what arrived on the audit queue and was not a valid event')
  quarantined(
    @Param('tenant') tenant: string,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Promise<Page<StoredEvent>> {
    return this.chain.list(tenant, 'quarantine', query);
  }

  @Get('audit/export')
  @ApiProduces(...Object.values(MEDIA_TYPES))
  @Returns(z.string(), 'Stream every event, or those that the filters select, oldest first')
  async export(
    @Param('tenant') tenant: string,
    @Query({ schema: exportQuerySchema }) query: ExportQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    const chunks = await this.chain.export(tenant, query);
    reply.type(`${MEDIA_TYPES[query.format]}; charset=utf-8`);
    reply.header('content-disposition', `attachment; filename="audit.${query.format}"`);
    return Readable.from(chunks, { objectMode: false });
  }

  @Get('audit/checkpoint')
  @Returns(checkpointSchema, 'Sign the head of the chain')
  checkpoint(@Param('tenant') tenant: string): Promise<Checkpoint> {
    return this.chain.checkpoint(tenant);
  }

  @Get('audit/public-key')
  @Returns(publicKeysSchema, 'Read the public key that verifies checkpoints')
  publicKey(@Param('tenant') _tenant: string): Promise<PublicKeys> {
    return this.keys.checkpointPublicKeys();
  }
}
