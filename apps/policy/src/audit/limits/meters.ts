import { Injectable } from '@nestjs/common';
import type { Rule } from '@toolgate/contracts';
import { hasLimit, meterOf, type LimitRule } from '@toolgate/decision';
import { Database, type Transaction } from '../../platform/database/database';
import { inSeconds, NOW } from '../../platform/database/database-clock';
import { placeBefore } from './read-sendings';
import { Recount, type Gaps, type Meter } from './recount';

/** How long a meter is kept without a rule: for gateways with an older policy, and for a rule that comes back. */
const UNUSED_SECONDS = 86_400;
/** How long after a rule is saved an intent that was decided without it may still reach the log. */
const LATE_MS = 10 * 60_000;
/** Such intents soon become rare, so the log is read for them after a pause of this share of the rule's age. */
const PAUSE_SHARE = 0.1;

const GAPS: Record<keyof Gaps, string> = {
  erased: 'leaves out the erased calls in its window',
  redacted: "leaves out the calls in its window whose 'sum' or 'per' is redacted",
  assumed: 'counts the calls in its window that are too redacted to tell whether it covers them',
};

/** Keeps a meter for each thing that a tenant's rules count. */
@Injectable()
export class Meters {
  /** By tenant, the last reading of the log: the newest policy that it knew of, and when another is due. */
  private readonly readings = new Map<string, { revision: number; dueAt: number; done: Promise<void> }>();

  constructor(
    private readonly database: Database,
    private readonly recount: Recount,
  ) {}

  /**
   * Counts the calls that are in the windows of new limits already. That can take long, so call it before the change
   * that saves the rules. Gives warnings.
   */
  async prepare(tenant: string, rules: readonly Rule[]): Promise<string[]> {
    const warnings: string[] = [];
    for (const rule of widest(rules)) {
      const meter = await meterFor(this.database, tenant, rule);
      if (meter.revision !== null) continue;
      for (const [gap, calls] of Object.entries(await this.recount.run(meter))) {
        if (calls > 0) warnings.push(`The limit of the rule '${rule.name}' ${GAPS[gap as keyof Gaps]}: ${calls}.`);
      }
    }
    return warnings;
  }

  /** Puts the meters of these rules in use from `revision` on, and no others. */
  async start(tx: Transaction, tenant: string, rules: readonly Rule[], revision: number): Promise<void> {
    const ids: number[] = [];
    for (const rule of widest(rules)) ids.push((await meterFor(tx, tenant, rule)).id);
    await tx.$executeRaw`
      UPDATE limit_meters SET expires_at = ${inSeconds(UNUSED_SECONDS)}, caught_up = true
      WHERE tenant = ${tenant} AND expires_at IS NULL AND id <> ALL (${ids}::int[])`;
    await tx.$executeRaw`
      UPDATE limit_meters SET revision = ${revision}, started_at = ${NOW}, expires_at = NULL
      WHERE id = ANY (${ids}::int[]) AND revision IS NULL`;
  }

  /** Counts the calls that gateways have sent under an older policy than `revision`, if it is time to look for them. */
  catchUp(tenant: string, revision: number): Promise<void> {
    const last = this.readings.get(tenant);
    if (last && revision <= last.revision && performance.now() < last.dueAt) return last.done;
    const reading = { revision: Math.max(revision, last?.revision ?? 0), dueAt: Infinity, done: Promise.resolve() };
    reading.done = this.readLate(tenant).then(
      (pause) => void (reading.dueAt = performance.now() + pause),
      (error: unknown) => {
        this.readings.delete(tenant);
        throw error;
      },
    );
    this.readings.set(tenant, reading);
    return reading.done;
  }

  /** Reads the log for each meter that may still be missing calls. Gives the ms until that is due again. */
  async readLate(tenant: string): Promise<number> {
    const meters = await this.database.$queryRaw<(Meter & { age: number })[]>`
      SELECT *, (extract(epoch FROM ${NOW} - started_at) * 1000)::float8 AS age FROM limit_meters
      WHERE tenant = ${tenant} AND revision IS NOT NULL AND NOT caught_up`;
    for (const meter of meters) {
      await this.recount.run(meter);
      if (meter.age <= LATE_MS) continue;
      await this.database.limitMeter.updateMany({ where: { id: meter.id }, data: { caught_up: true } });
    }
    return Math.min(...meters.map(({ age }) => age * PAUSE_SHARE));
  }
}

/** For each thing that the rules count, the rule with the longest window. */
function widest(rules: readonly Rule[]): LimitRule[] {
  const byWindow = rules.filter(hasLimit).sort((a, b) => a.limit.window_seconds - b.limit.window_seconds);
  return [...new Map(byWindow.map((rule) => [meterOf(rule), rule])).values()];
}

/** A meter that is in use or being prepared, and keeps enough for this rule; or else a new one. */
async function meterFor(sql: Transaction, tenant: string, rule: LimitRule): Promise<Meter> {
  const { window_seconds } = rule.limit;
  const digest = meterOf(rule);
  const found = await sql.limitMeter.findFirst({
    where: {
      tenant,
      digest,
      window_seconds: { gte: window_seconds },
      // One that was prepared long ago could be swept before it is put in use.
      OR: [{ expires_at: null }, { revision: null, expires_at: { gt: after(UNUSED_SECONDS / 2) } }],
    },
    orderBy: [{ revision: { sort: 'desc', nulls: 'last' } }, { id: 'asc' }],
  });
  if (found) return found;
  const read_through = await placeBefore(sql, tenant, Date.now() - window_seconds * 1000);
  const expires_at = after(UNUSED_SECONDS);
  return sql.limitMeter.create({ data: { tenant, digest, rule, window_seconds, read_through, expires_at } });
}

function after(seconds: number): Date {
  return new Date(Date.now() + seconds * 1000);
}
