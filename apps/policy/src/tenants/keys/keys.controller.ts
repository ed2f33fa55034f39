import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import {
  createdKeySchema,
  forceQuerySchema,
  keyInputSchema,
  keySchema,
  mergePatchSchema,
  pageQuerySchema,
  pageSchema,
  savedKeySchema,
  type CreatedKey,
  type ForceQuery,
  type Key,
  type KeyInput,
  type MergePatch,
  type Page,
  type PageQuery,
} from '@toolgate/contracts';
import { CurrentAuthor, type RequestAuthor } from '../../changes/current-author';
import { Allow } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import type { Versioned } from '../../platform/http/versioned';
import { Keys } from './keys';

@Controller('admin/v1/tenants/:tenant/keys')
export class KeysController {
  constructor(private readonly keys: Keys) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(pageSchema(keySchema), 'List keys')
  list(@Param('tenant') tenant: string, @Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<Key>> {
    return this.keys.list(tenant, query);
  }

  @Post()
  @Allow('operator')
  @Returns(createdKeySchema, 'Create a key. It is shown once.', 201)
  create(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: keyInputSchema }) input: KeyInput,
    @Query({ schema: forceQuerySchema }) { force }: ForceQuery,
  ): Promise<CreatedKey> {
    return this.keys.create(author, input, force);
  }

  @Get(':id')
  @Allow('operator', 'auditor')
  @Returns(keySchema, 'Read a key')
  get(@Param('tenant') tenant: string, @Param('id') id: string): Promise<Versioned<Key>> {
    return this.keys.get(tenant, id);
  }

  @Patch(':id')
  @Allow('operator')
  @Returns(savedKeySchema, 'Change a key by JSON merge patch')
  patch(
    @CurrentAuthor() author: RequestAuthor,
    @Param('id') id: string,
    @Body({ schema: mergePatchSchema }) patch: MergePatch,
    @Query({ schema: forceQuerySchema }) { force }: ForceQuery,
  ): Promise<Versioned<Key>> {
    return this.keys.patch(author, id, patch, force);
  }

  @Delete(':id')
  @Allow('operator')
  @Returns(null, 'Revoke a key')
  revoke(@CurrentAuthor() author: RequestAuthor, @Param('id') id: string): Promise<void> {
    return this.keys.revoke(author, id);
  }
}
