import { Injectable } from '@nestjs/common';
import {
  ALL_TENANTS,
  memberInputSchema,
  newId,
  parseInput,
  type CreatedMember,
  type Member,
  type MemberInput,
  type MergePatch,
  type Page,
  type PageQuery,
} from '@toolgate/contracts';
import { ConfigChanges, type Change } from '../../changes/config-changes';
import type { RequestAuthor } from '../../changes/current-author';
import { mergePatch } from '../../changes/resources/merge-patch';
import { hashToken } from '../../platform/access/bearer-token';
import { memberView } from '../../platform/access/member-view';
import { Database, type Transaction } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { requireMatch, Versioned } from '../../platform/http/versioned';
import { requireUnexpired } from '../require-unexpired';
import { checkMember } from './check-member';
import { grantsWithout } from './outlives-tenant';

@Injectable()
export class Members {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
  ) {}

  async list(query: PageQuery): Promise<Page<Member>> {
    const where = { id: { gt: cursorPosition(query) } };
    const rows = await this.database.member.findMany({ where, orderBy: { id: 'asc' }, take: query.limit + 1 });
    return toPage(rows, query, (row) => row.id, memberView);
  }

  async get(id: string, tx: Transaction = this.database): Promise<Versioned<Member>> {
    const row = await tx.member.findUnique({ where: { id } });
    if (!row) throw notFound('member', id);
    return new Versioned(memberView(row), row.revision);
  }

  create(author: RequestAuthor, input: MemberInput): Promise<CreatedMember> {
    requireUnexpired(input);
    const token = newId('tgm');
    return this.changes.apply(author, async (change) => {
      await checkMember(change.tx, input, null);
      const data = { ...input, id: newId('mem'), hash: hashToken(token), revision: change.revision };
      const member = memberView(await change.tx.member.create({ data }));
      await record(change, 'create', null, member);
      return { ...member, token };
    });
  }

  patch(author: RequestAuthor, id: string, patch: MergePatch): Promise<Versioned<Member>> {
    return this.changes.apply(author, async (change) => {
      const { body: before, revision } = await this.get(id, change.tx);
      requireMatch(author.ifMatch, revision);
      const { id: _id, ...editable } = before;
      const input = parseInput(memberInputSchema, mergePatch(editable, patch));
      await checkMember(change.tx, input, before);
      const data = { ...input, revision: change.revision };
      const after = memberView(await change.tx.member.update({ where: { id }, data }));
      await record(change, 'update', before, after);
      return new Versioned(after, change.revision);
    });
  }

  delete(author: RequestAuthor, id: string): Promise<void> {
    return this.changes.apply(author, async (change) => {
      const { body: before, revision } = await this.get(id, change.tx);
      requireMatch(author.ifMatch, revision);
      await change.tx.member.delete({ where: { id } });
      await record(change, 'delete', before, null);
    });
  }

  /** Takes away the roles that end with the change's tenant. A member who is left with none can be given another. */
  async dropTenant(change: Change): Promise<void> {
    const { tx, tenant, revision } = change;
    const rows = await tx.member.findMany({ where: { grants: { array_contains: [{ tenant }] } } });
    for (const before of rows.map(memberView)) {
      const grants = grantsWithout(before.grants, tenant);
      if (grants.length === before.grants.length) continue;
      await tx.member.update({ where: { id: before.id }, data: { grants, revision } });
      await record(change, 'update', before, { ...before, grants });
    }
  }
}

/** Logs the change in full under `*`, and in each tenant that it names with only the roles that concern that tenant. */
async function record(change: Change, action: string, before: Member | null, after: Member | null): Promise<void> {
  const edit = { action, kind: 'member', name: (after ?? before)?.name ?? '' };
  change.record({ ...edit, tenant: ALL_TENANTS, before, after });
  const named = [before, after].flatMap((member) => member?.grants.map((grant) => grant.tenant) ?? []);
  const tenants = await change.tx.tenant.findMany({ where: { name: { in: named } }, select: { name: true } });
  for (const { name: tenant } of tenants) {
    const within = (member: Member | null): Member | null =>
      member && { ...member, grants: member.grants.filter((grant) => [tenant, ALL_TENANTS].includes(grant.tenant)) };
    change.record({ ...edit, tenant, before: within(before), after: within(after) });
  }
}
