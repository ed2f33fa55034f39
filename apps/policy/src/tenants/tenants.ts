import { Injectable } from '@nestjs/common';
import {
  ALL_TENANTS,
  nameSchema,
  parseInput,
  tenantInputSchema,
  type Member,
  type MergePatch,
  type Page,
  type PageQuery,
  type Tenant,
  type TenantInput,
  type TenantSummary,
} from '@toolgate/contracts';
import { ConfigChanges } from '../changes/config-changes';
import type { RequestAuthor } from '../changes/current-author';
import { mergePatch } from '../changes/resources/merge-patch';
import { Database } from '../platform/database/database';
import { cursorPosition, toPage } from '../platform/http/paging';
import { Versioned } from '../platform/http/versioned';
import { saveTenant } from './save-tenant';
import { tenantView } from './tenant-view';

@Injectable()
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
  ) {}

  /** Those in which the member has a role. */
  async list(member: Member, query: PageQuery & { deleted: boolean }): Promise<Page<TenantSummary>> {
    const granted = member.grants.map((grant) => grant.tenant);
    const rows = await this.database.tenant.findMany({
      where: {
        name: { gt: cursorPosition(query), in: granted.includes(ALL_TENANTS) ? undefined : granted },
        deleted_at: query.deleted ? { not: null } : null,
      },
      select: { name: true, created_at: true, deleted_at: true },
      orderBy: { name: 'asc' },
      take: query.limit + 1,
    });
    return toPage(
      rows,
      query,
      (row) => row.name,
      (row) => ({
        ...row,
        created_at: row.created_at.toISOString(),
        deleted_at: row.deleted_at?.toISOString() ?? null,
      }),
    );
  }

  async get(name: string): Promise<Versioned<Tenant>> {
    const row = await this.database.tenant.findUniqueOrThrow({ where: { name } });
    return new Versioned(tenantView(row), row.settings_revision);
  }

  put(author: RequestAuthor, input: TenantInput): Promise<Versioned<Tenant>> {
    parseInput(nameSchema, author.tenant, ['tenant']);
    return this.changes.apply(author, (change) => saveTenant(change, author, () => input), { createsTenant: true });
  }

  patch(author: RequestAuthor, patch: MergePatch): Promise<Versioned<Tenant>> {
    return this.changes.apply(author, (change) =>
      saveTenant(change, author, (before) => parseInput(tenantInputSchema, mergePatch(before, patch))),
    );
  }
}
