import { Body, Controller, Delete, Get, Param, Patch, Put, Query } from '@nestjs/common';
import {
  mergePatchSchema,
  pageQuerySchema,
  pageSchema,
  tenantInputSchema,
  tenantSchema,
  tenantSummarySchema,
  type Member,
  type MergePatch,
  type Page,
  type Tenant,
  type TenantInput,
  type TenantSummary,
} from '@toolgate/contracts';
import { z } from 'zod';
import { CurrentAuthor, type RequestAuthor } from '../changes/current-author';
import { Allow, AllowAnyMember, CurrentMember, MissingTenantToo } from '../platform/access/access';
import { Returns } from '../platform/http/returns';
import type { Versioned } from '../platform/http/versioned';
import { TenantDeletion } from './tenant-deletion';
import { Tenants } from './tenants';

const listQuerySchema = pageQuerySchema.extend({ deleted: z.stringbool().default(false) });
type ListQuery = z.infer<typeof listQuerySchema>;

@Controller('admin/v1/tenants')
export class TenantsController {
  constructor(
    private readonly tenants: Tenants,
    private readonly deletion: TenantDeletion,
  ) {}

  @Get()
  @AllowAnyMember()
  @Returns(pageSchema(tenantSummarySchema), 'List the tenants in which this member has a role')
  list(
    @CurrentMember() member: Member,
    @Query({ schema: listQuerySchema }) query: ListQuery,
  ): Promise<Page<TenantSummary>> {
    return this.tenants.list(member, query);
  }

  @Get(':tenant')
  @Allow('operator', 'auditor')
  @Returns(tenantSchema, 'Read a tenant')
  get(@Param('tenant') name: string): Promise<Versioned<Tenant>> {
    return this.tenants.get(name);
  }

  @Put(':tenant')
  @Allow('admin')
  @MissingTenantToo()
  @Returns(tenantSchema, 'Create a tenant, or replace its settings')
  put(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: tenantInputSchema }) input: TenantInput,
  ): Promise<Versioned<Tenant>> {
    return this.tenants.put(author, input);
  }

  @Patch(':tenant')
  @Allow('admin')
  @Returns(tenantSchema, 'Change a tenant by JSON merge patch')
  patch(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: mergePatchSchema }) patch: MergePatch,
  ): Promise<Versioned<Tenant>> {
    return this.tenants.patch(author, patch);
  }

  @Delete(':tenant')
  @Allow('admin')
  @Returns(null, 'Delete a tenant. Its log stays readable, and its name is not reused.')
  delete(@CurrentAuthor() author: RequestAuthor): Promise<void> {
    return this.deletion.delete(author);
  }
}
