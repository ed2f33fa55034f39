import { isDeepStrictEqual } from 'node:util';
import { fieldName, invalidField, ToolgateError, type Tenant, type TenantInput } from '@toolgate/contracts';
import { egressEntryProblem } from '@toolgate/egress';
import { lockErasing } from '../audit/erasure/legal-hold';
import type { Change } from '../changes/config-changes';
import type { RequestAuthor } from '../changes/current-author';
import { caseConflict } from '../changes/resources/case-conflict';
import { requireMatch, Versioned } from '../platform/http/versioned';
import { tenantView } from './tenant-view';

/** Creates the change's tenant, or replaces its settings. */
export async function saveTenant(
  change: Change,
  { ifMatch }: RequestAuthor,
  inputFor: (before: Tenant | null) => TenantInput,
): Promise<Versioned<Tenant>> {
  const { tx, tenant: name, revision } = change;
  const row = await tx.tenant.findUnique({ where: { name } });
  if (row?.deleted_at)
    throw new ToolgateError('conflict', `The tenant '${name}' was deleted, and a name is not reused.`);
  requireMatch(ifMatch, row?.settings_revision);
  if (!row) await requireDistinctName(change);

  const before = row && tenantView(row);
  const input = inputFor(before);
  if (input.name !== undefined && input.name !== name) throw invalidField('name', 'must be the one in the path');
  requireEgressEntries(input);
  const after = { ...input, name, legal_hold: input.legal_hold ?? before?.legal_hold ?? false };
  if (row && isDeepStrictEqual(after, before)) return new Versioned(after, row.settings_revision);

  if (after.legal_hold) await lockErasing(tx, name);
  const data = { ...after, revision, settings_revision: revision };
  await tx.tenant.upsert({ where: { name }, create: data, update: data });
  change.record({ action: row ? 'update' : 'create', kind: 'tenant', name, before, after });
  return new Versioned(after, revision);
}

/** A deleted tenant counts, since its log is still read under its name. */
async function requireDistinctName({ tx, tenant }: Change): Promise<void> {
  const [twin] = await tx.$queryRaw<{ name: string }[]>`
    SELECT name FROM tenants WHERE lower(name COLLATE "C") = ${tenant.toLowerCase()} LIMIT 1`;
  if (twin) throw caseConflict('tenant', 'tenant', tenant, twin.name);
}

export function requireEgressEntries(input: TenantInput, at: string[] = []): void {
  for (const field of ['egress', 'inline_egress'] as const) {
    for (const [index, entry] of input[field].entries()) {
      const problem = egressEntryProblem(entry);
      if (problem) throw invalidField(fieldName([...at, field, index]), problem);
    }
  }
}
