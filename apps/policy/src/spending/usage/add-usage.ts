import { hash } from 'node:crypto';
import type { ChargedRound, Tally } from '@toolgate/contracts';
import { Prisma, type Transaction } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';

export const TOKEN_COLUMNS = [
  'input_tokens',
  'output_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'reasoning_tokens',
];
const SUMMED = ['requests', ...TOKEN_COLUMNS, 'cost', 'estimated_requests', 'unpriced_requests'];

const NAMES = Prisma.sql`tenant, day, id, key, "user", provider, model`;
const ADDITIONS = Prisma.raw(SUMMED.map((column) => `${column} = usage.${column} + excluded.${column}`).join());
const SUMS = Prisma.raw(SUMMED.map((column) => `sum(${column})`).join());
const ROUND_COLUMNS = Prisma.raw(
  `tenant, run_id, time, provider, model, fallback, ${TOKEN_COLUMNS.join()}, cost, estimated`,
);

export async function addUsage(
  tx: Transaction,
  tallies: readonly Tally[],
  rounds: readonly ChargedRound[],
): Promise<void> {
  if (tallies.length > 0) {
    const rows = JSON.stringify(tallies.map((tally) => ({ ...tally, id: idOf(tally) })));
    // Two tallies share a row once an erasure has taken their users.
    await tx.$executeRaw`${PREPARED}
      INSERT INTO usage (${NAMES}, ${Prisma.raw(SUMMED.join())})
      SELECT ${NAMES}, ${SUMS} FROM json_populate_recordset(NULL::usage, ${rows}::json) GROUP BY ${NAMES}
      ON CONFLICT (tenant, day, id) DO UPDATE SET ${ADDITIONS}`;
  }
  if (rounds.length > 0) {
    await tx.$executeRaw`${PREPARED}
      INSERT INTO run_rounds (${ROUND_COLUMNS})
      SELECT ${ROUND_COLUMNS} FROM json_populate_recordset(NULL::run_rounds, ${JSON.stringify(rounds)}::json)`;
  }
}

function idOf({ key, user, provider, model }: Tally): string {
  return hash('sha256', JSON.stringify([key, user, provider, model]), 'base64url');
}
