import { setImmediate as yieldTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { measureOf, type LimitRule } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import { Database, type Transaction } from '../../platform/database/database';
import { lockCalls } from '../../platform/database/lock-calls';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { bucketId } from './bucket-id';
import { callKey } from './call-key';
import { LAST_ENTRY, NewEntries, readEnd, type EndRow } from './entries';
import { loggedCharge } from './logged-charge';
import { readSendings, type Sendings } from './read-sendings';
import { releaseUnsent } from './release-unsent';

export interface Meter {
  id: number;
  tenant: string;
  digest: string;
  rule: unknown;
  window_seconds: number;
  read_through: bigint;
  revision: number | null;
}

/** A sent call that the rule counts. `bucket` and `amount` are null if the log does not tell them. */
interface Found {
  call: string;
  /** In microseconds since 1970. */
  time: number;
  erased: boolean;
  readsMask: boolean;
  assumed: boolean;
  bucket: string | null;
  amount: string | null;
}

/** The numbers of calls that the log does not tell enough about. */
export interface Gaps {
  /** These two are left out. */
  erased: number;
  redacted: number;
  /** Counted, though whether the rule covers them depends on what was redacted. */
  assumed: number;
}

/** Enters the calls that gateways did not charge to a meter, since they sent them before they knew of its rule. */
@Injectable()
export class Recount {
  constructor(
    private readonly database: Database,
    private readonly keyedHash: KeyedHash,
  ) {}

  /** Reads the chain to its end. Several replicas may do so at once: a call is entered only once. */
  async run(meter: Meter): Promise<Gaps> {
    const { id, tenant, read_through, revision } = meter;
    const gaps: Gaps = { erased: 0, redacted: 0, assumed: 0 };
    for await (const page of readSendings(this.database, tenant, Number(read_through), revision)) {
      const found = await this.find(meter, page);
      if (page.events.length > 0) {
        const met = await this.database.$transaction(async (tx) => {
          await lockCalls(tx, tenant);
          const left = await enter(tx, meter, found);
          await releaseUnsent(tx, page.events);
          return left;
        });
        for (const gap of met) gaps[gap]++;
      }
      await this.database.$executeRaw`
        UPDATE limit_meters SET read_through = GREATEST(read_through, ${page.through}::bigint) WHERE id = ${id}`;
    }
    return gaps;
  }

  private async find({ tenant, rule, window_seconds }: Meter, { events }: Sendings): Promise<Found[]> {
    const found = new Map<string, Found>();
    const now = Date.now();
    for (const event of events) {
      const time = Math.min(Date.parse(event.time), now);
      if (event.type !== 'call' || found.has(event.call_id) || !(time > now - window_seconds * 1000)) continue;
      const { charge, readsMask = false, assumed = false } = loggedCharge(rule as LimitRule, event);
      if (charge === null) continue;
      found.set(event.call_id, {
        call: callKey(tenant, event.call_id),
        time: time * 1000,
        erased: event.erased,
        readsMask,
        assumed,
        bucket: charge ? await bucketId(this.keyedHash, tenant, charge) : null,
        amount: charge?.amount ?? null,
      });
      // A costly rule must not hold up live calls for a whole page.
      await yieldTurn();
    }
    return [...found.values()];
  }
}

/**
 * An entry of an earlier meter with the same `sum` and `per` comes before what the log says, since it was made from the
 * arguments as they were sent. Gives a gap for each call that has one.
 */
async function enter(tx: Transaction, meter: Meter, found: readonly Found[]): Promise<(keyof Gaps)[]> {
  if (found.length === 0) return [];
  const of = (field: 'call' | 'bucket' | 'amount'): (string | null)[] => found.map((each) => each[field]);
  const rows = await tx.$queryRaw<(EndRow & { n: number; bucket: string | null; amount: string | null })[]>`
    SELECT n::int, c.bucket::text, c.amount, last_time, last_running
    FROM unnest(${column('uuid', of('call'))}, ${column('uuid', of('bucket'))}, ${column('text', of('amount'))})
        WITH ORDINALITY f (call, bucket, amount, n)
      LEFT JOIN LATERAL (
        SELECT meter, bucket, amount::text FROM limit_entries WHERE call = f.call AND meter + 0 = ANY (ARRAY(
          SELECT id FROM limit_meters WHERE tenant = ${meter.tenant} AND starts_with(digest, ${measureOf(meter.digest)})))
        ORDER BY meter = ${meter.id} DESC LIMIT 1) earlier ON true
      CROSS JOIN LATERAL (SELECT coalesce(earlier.bucket, f.bucket) AS bucket, coalesce(earlier.amount, f.amount) AS amount) c
      CROSS JOIN (SELECT ${meter.id}::int AS id) m
      ${LAST_ENTRY}
    WHERE earlier.meter IS DISTINCT FROM m.id AND NOT EXISTS (SELECT FROM unsent_calls WHERE call = f.call OFFSET 0)
    ORDER BY n`;
  const entries = new NewEntries();
  const gaps: (keyof Gaps)[] = [];
  for (const { n, bucket, amount, ...end } of rows) {
    const { call, time, erased, readsMask, assumed } = found[n - 1] as Found;
    if (bucket === null || amount === null) {
      if (erased || readsMask) gaps.push(erased ? 'erased' : 'redacted');
      continue;
    }
    if (assumed) gaps.push('assumed');
    entries.add({ meter: meter.id, bucket, call, amount, time, seconds: meter.window_seconds }, readEnd(end));
  }
  await entries.write(tx);
  return gaps;
}
