import { isDeepStrictEqual } from 'node:util';
import { invalidField } from '@toolgate/contracts';
import { redactSizeProblem } from '@toolgate/decision';
import type { Transaction } from '../platform/database/database';

interface Redacting {
  redact: string[];
}

/** Throws a 400 if a new `redact` list takes the tenant past its total size of patterns. A stored list stays editable. */
export async function requireRedactFits(
  tx: Transaction,
  tenant: string,
  label: string,
  input: Redacting,
  stored: Redacting | null,
): Promise<void> {
  if (input.redact.length === 0 || isDeepStrictEqual(input.redact, stored?.redact)) return;
  const others = await tx.source.findMany({ where: { tenant, name: { not: label } }, select: { settings: true } });
  const problem = redactSizeProblem([
    ...input.redact,
    ...others.flatMap(({ settings }) => (settings as unknown as Redacting).redact),
  ]);
  if (problem) throw invalidField('redact', problem);
}
