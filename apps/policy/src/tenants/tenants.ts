import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  ALL_TENANTS,
  invalidField,
  nameSchema,
  parseInput,
  tenantInputSchema,
  ToolgateError,
  type Member,
  type MergePatch,
  type Page,
  type PageQuery,
  type Tenant,
  type TenantInput,
  type TenantSummary,
} from '@toolgate/contracts';
import { egressEntryProblem } from '@toolgate/egress';
import { ConfigChanges, type Change } from '../changes/config-changes';
import type { RequestAuthor } from '../changes/current-author';
import { Database } from '../database/database';
import { cursorPosition, toPage } from '../http/paging';
import { requireMatch, Versioned } from '../http/versioned';
import { mergePatch } from '../resources/merge-patch';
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
    return this.changes.apply(author, (change) => save(change, author, () => input), { createsTenant: true });
  }

  patch(author: RequestAuthor, patch: MergePatch): Promise<Versioned<Tenant>> {
    return this.changes.apply(author, (change) =>
      save(change, author, (before) => parseInput(tenantInputSchema, mergePatch(before, patch))),
    );
  }
}

async function save(
  change: Change,
  { ifMatch }: RequestAuthor,
  inputFor: (before: Tenant | null) => TenantInput,
): Promise<Versioned<Tenant>> {
  const { tx, tenant: name, revision } = change;
  const row = await tx.tenant.findUnique({ where: { name } });
  if (row?.deleted_at)
    throw new ToolgateError('conflict', `The tenant '${name}' was deleted, and a name is not reused.`);
  requireMatch(ifMatch, row?.settings_revision);

  const before = row && tenantView(row);
  const input = inputFor(before);
  if (input.name !== undefined && input.name !== name) throw invalidField('name', 'must be the one in the path');
  requireEgressEntries(input);
  const after = { ...input, name };
  if (row && isDeepStrictEqual(after, before)) return new Versioned(after, row.settings_revision);

  const data = { ...after, revision, settings_revision: revision };
  await tx.tenant.upsert({ where: { name }, create: data, update: data });
  change.record({ action: row ? 'update' : 'create', kind: 'tenant', name, before, after });
  return new Versioned(after, revision);
}

function requireEgressEntries(input: TenantInput): void {
  for (const field of ['egress', 'inline_egress'] as const) {
    for (const [index, entry] of input[field].entries()) {
      const problem = egressEntryProblem(entry);
      if (problem) throw invalidField(`${field}[${index}]`, problem);
    }
  }
}
