import type { Source } from '../../generated/client';
import type { Transaction } from '../../platform/database/database';
import { INSTRUCTIONS_ROW, PIN_ROWS, type PinRow } from '../tool-memory';
import { kindField } from './listed-tool';

/** A source's row with the definitions that it has listed. */
export type SourceWithPins = Source & { pin: boolean; pins: PinRow[] };

export async function readSourceWithPins(
  tx: Transaction,
  tenant: string,
  name: string,
): Promise<SourceWithPins | null> {
  const row = await tx.source.findFirst({ where: { tenant, name }, include: PIN_ROWS });
  return row && { ...row, pin: (row.settings as { pin: boolean }).pin };
}

/** How the log names a definition. */
export const loggedDefinition = ({ name, fingerprint }: { name: string; fingerprint: string }): object => ({
  name,
  fingerprint,
  ...kindField(name),
});

/**
 * Stops counting tools as missed: all of them, or those that are listed again. It does nothing while the source lists
 * a new tool, which may be one of them under another name.
 */
export async function forgetMissed(
  tx: Transaction,
  tenant: string,
  source: string,
  which: 'all' | 'returned',
): Promise<void> {
  await tx.$executeRaw`
    WITH tools AS (
      SELECT tool, bool_or(listed) AS listed, bool_or(accepted) AS accepted
      FROM pins WHERE tenant = ${tenant} AND source = ${source} AND tool <> ${INSTRUCTIONS_ROW} GROUP BY tool)
    UPDATE pins SET missed = false WHERE tenant = ${tenant} AND source = ${source} AND missed
      AND (${which} = 'all' OR tool IN (SELECT tool FROM tools WHERE listed))
      AND NOT EXISTS (SELECT FROM tools WHERE listed AND NOT accepted)`;
}
