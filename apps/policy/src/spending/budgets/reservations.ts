import type { Reservation, Spender } from '@toolgate/contracts';
import type { Transaction } from '../../platform/database/database';
import { NOW } from '../../platform/database/database-clock';
import { addRounds, type Rounds } from './balance';
import type { Balances } from './balances';

interface Stored extends Spender, Rounds {
  day: string;
  lost: boolean;
}

/** The tenants' reservations, but for those with these ids. */
export function readReservations(
  tx: Transaction,
  tenants: readonly string[],
  except: readonly string[],
): Promise<Stored[]> {
  return tx.$queryRaw<Stored[]>`
    SELECT tenant, key, "user", to_char(day, 'YYYY-MM-DD') AS day, expires_at <= ${NOW} AS lost, rounds, tokens, cost
    FROM reservations JOIN reporters ON reporters.id = reporter
    WHERE tenant = ANY (${tenants}::text[]) AND reservations.id <> ALL (${except}::text[])`;
}

/** One that is under way holds today's budgets. One that is lost counts as spent on the day when it was last heard of. */
export function addReservations(balances: Balances, stored: readonly Stored[], today: string): void {
  for (const each of stored) {
    for (const { held, lost } of balances.of(each, each.lost ? each.day : today, true))
      addRounds(each.lost ? lost : held, each);
  }
}

export async function writeReservations(
  tx: Transaction,
  reporter: string,
  reservations: readonly Reservation[],
  day: string,
): Promise<void> {
  if (reservations.length === 0) return;
  const rows = reservations.map(({ wanted, spare, ...held }) => ({ ...held, reporter, day }));
  await tx.$executeRaw`
    WITH given AS (SELECT * FROM json_populate_recordset(NULL::reservations, ${JSON.stringify(rows)}::json)),
      ended AS (DELETE FROM reservations WHERE id = ANY (ARRAY(SELECT id FROM given WHERE rounds = 0)))
    INSERT INTO reservations SELECT * FROM given WHERE rounds > 0
    ON CONFLICT (id) DO UPDATE
    SET "user" = excluded."user", day = excluded.day, rounds = excluded.rounds, tokens = excluded.tokens, cost = excluded.cost`;
}
