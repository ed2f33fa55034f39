import { isDeepStrictEqual } from 'node:util';
import { invalidField, type SourceInput } from '@toolgate/contracts';
import { redactSizeProblem } from '@toolgate/decision';
import type { Transaction } from '../platform/database/database';

type Redacting = Pick<SourceInput, 'redact' | 'redact_arguments'>;

export function redactPatternsOf({ redact, redact_arguments }: Redacting): string[] {
  return [...redact, ...(redact_arguments?.patterns ?? [])];
}

/** Throws a 400 if new patterns take the tenant past its total size of them. A source with the stored ones stays editable. */
export async function requireRedactFits(
  tx: Transaction,
  tenant: string,
  label: string,
  input: Redacting,
  stored: Redacting | null,
): Promise<void> {
  const patterns = redactPatternsOf(input);
  if (patterns.length === 0 || isDeepStrictEqual(patterns, stored && redactPatternsOf(stored))) return;
  const others = await tx.source.findMany({ where: { tenant, name: { not: label } }, select: { settings: true } });
  const problem = redactSizeProblem([
    ...patterns,
    ...others.flatMap(({ settings }) => redactPatternsOf(settings as unknown as Redacting)),
  ]);
  const isInResults = input.redact.length > 0 && !isDeepStrictEqual(input.redact, stored?.redact);
  if (problem) throw invalidField(isInResults ? 'redact' : 'redact_arguments.patterns', problem);
}
