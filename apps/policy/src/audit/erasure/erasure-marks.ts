import { Injectable } from '@nestjs/common';
import type { AuditEvent, StoredEvent } from '@toolgate/audit-chain';
import { storableName, ToolgateError } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import { Prisma, type Statements } from '../../platform/database/database';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { refOf } from '../log/ref-of';
import { subjectOf } from './subject-of';

/** Something of a user's that began at `arrived_at`, in milliseconds since 1970. Without that, it begins now. */
interface Activity {
  tenant: string;
  user: string | null | undefined;
  arrived_at?: number | undefined;
}

/** Remembers which users and calls were erased lately, so that what was on its way does not bring them back. */
@Injectable()
export class ErasureMarks {
  constructor(private readonly keyedHash: KeyedHash) {}

  /** Call it outside any transaction. Usage knows a user by a name that may be cut, so there may be two. */
  async refsOfUser(tenant: string, user: string): Promise<string[]> {
    const refs: string[] = [];
    for (const name of new Set([user, storableName(user)])) refs.push(await this.userRef(tenant, name));
    return refs;
  }

  /** The transaction must lock the tenant's chain, so that each event is stored either before the mark or in sight of it. */
  async markUser(tx: Statements, tenant: string, refs: readonly string[]): Promise<void> {
    await this.mark(tx, tenant, refs, false);
  }

  /** As `markUser`. `PayloadErasure` then erases what the log has of these calls. */
  async markCalls(tx: Statements, tenant: string, callIds: readonly string[]): Promise<void> {
    const refs = [...new Set(callIds)].map((id) => refOf(tenant, id));
    await this.mark(tx, tenant, refs, true);
  }

  /** Those of one tenant's events that are of an erased call, or of an erased user and from before the erasure. */
  async coveredEvents<Event extends AuditEvent | StoredEvent>(
    tx: Statements,
    tenant: string,
    events: readonly Event[],
  ): Promise<Event[]> {
    const subjects = events.map(subjectOf);
    const activities = subjects.map(({ user, time }) => ({ tenant, user, arrived_at: time }));
    const ofUsers = await this.coveredAmong(tx, activities);
    const calls = subjects.map(({ callId }) => (callId === undefined ? undefined : refOf(tenant, callId)));
    const marked = await erasureTimes(tx, calls);
    return events.filter((_, at) => ofUsers[at] || marked.has(calls[at]));
  }

  /** Those whose user has been erased since they began. */
  async covered<T extends Activity>(tx: Statements, activities: readonly T[]): Promise<Set<T>> {
    const tenants = [...new Set(activities.flatMap(({ tenant, user }) => (user ? tenant : [])))];
    if (tenants.length === 0) return new Set();
    const rows = await tx.$queryRaw<{ name: string }[]>`
      SELECT name FROM unnest(${column('text', tenants)}) name WHERE ${hasMarks(Prisma.sql`name`)}`;
    const marked = new Set(rows.map(({ name }) => name));
    const suspects = activities.filter(({ tenant }) => marked.has(tenant));
    const verdicts = await this.coveredAmong(tx, suspects);
    return new Set(suspects.filter((_, at) => verdicts[at]));
  }

  /** For the statement that stores it: the condition that its user has not been erased since. Call it outside any transaction. */
  async notCovered({ tenant, user, arrived_at }: Activity): Promise<Prisma.Sql> {
    if (!user || arrived_at === undefined) return Prisma.sql`true`;
    return Prisma.sql`NOT EXISTS (SELECT FROM erasure_marks
      WHERE ref = ${await this.userRef(tenant, user)}::uuid AND erased_at >= to_timestamp(${arrived_at}::float8 / 1000))`;
  }

  private async coveredAmong(tx: Statements, activities: readonly Activity[]): Promise<boolean[]> {
    const refs: (string | undefined)[] = [];
    for (const { tenant, user } of activities) refs.push(user ? await this.userRef(tenant, user, tx) : undefined);
    const times = await erasureTimes(tx, refs);
    return activities.map(({ arrived_at = Infinity }, at) => arrived_at <= (times.get(refs[at]) ?? -Infinity));
  }

  /** Keyed, so that a copy of the database does not tell who was erased. */
  private async userRef(tenant: string, user: string, tx?: Statements): Promise<string> {
    const digest = await this.keyedHash.of(JSON.stringify(['erased', tenant, user]), tx);
    return Buffer.from(digest, 'base64url').toString('hex', 0, 16);
  }

  /** The time is this process's, since it is compared with those of gateways and not with the database's. */
  private async mark(tx: Statements, tenant: string, refs: readonly string[], pending: boolean): Promise<void> {
    if (refs.length === 0) return;
    await tx.$executeRaw`
      INSERT INTO erasure_marks (ref, tenant, erased_at, pending)
      SELECT unnest(${column('uuid', refs)}), ${tenant}, to_timestamp(${Date.now()}::float8 / 1000), ${pending}
      ON CONFLICT (ref) DO UPDATE SET erased_at = excluded.erased_at, pending = excluded.pending`;
  }
}

export function erasedMeanwhile(): ToolgateError {
  return new ToolgateError('conflict', 'The user was erased while this request was under way.');
}

/** The condition that anything of this tenant was erased lately. */
export function hasMarks(tenant: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`EXISTS (SELECT FROM erasure_marks m WHERE m.tenant = ${tenant} OFFSET 0)`;
}

async function erasureTimes(
  tx: Statements,
  refs: readonly (string | undefined)[],
): Promise<Map<string | undefined, number>> {
  const wanted = [...new Set(refs.flatMap((ref) => ref ?? []))];
  if (wanted.length === 0) return new Map();
  const rows = await tx.$queryRaw<{ ref: string; time: number }[]>`
    SELECT replace(ref::text, '-', '') AS ref, (extract(epoch FROM erased_at) * 1000)::float8 AS time
    FROM erasure_marks WHERE ref = ANY (${column('uuid', wanted)}::uuid[])`;
  return new Map(rows.map(({ ref, time }) => [ref, time]));
}
