import { Injectable } from '@nestjs/common';
import { GENESIS, openEvent, sealEvent, withoutPayload, type AuditEvent } from '@toolgate/audit-chain';
import { diskFullError, ToolgateError } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import { Database, Prisma, type Statements } from '../../platform/database/database';
import { isDiskFull } from '../../platform/database/is-outage';
import { PREPARED } from '../../platform/database/statement-name';
import { Projector } from '../calls/projector';
import { erasedMeanwhile, ErasureMarks, hasMarks } from '../erasure/erasure-marks';
import { isUnsent, releaseUnsent } from '../limits/release-unsent';
import { ChainInsert, falseIfDuplicate, LOCK_CHAIN, tenantsOf, type Entry } from './chain-insert';
import { Definitions, type Definition } from './definitions';
import type { Head } from './read-chain';
import { refOf } from './ref-of';

/**
 * Where a locked chain ends. `stored` has the refs of those events about to be appended that the log has already.
 * `marked`: a user of its tenant was erased lately.
 */
type LockedEnd = Head & { tenant: string; stored: string[]; marked: boolean };

/** What becomes of a decision on a call that was made before its user's erasure, and arrives after it. */
type LateCalls = 'refuse' | 'keep header';

/** Appends events to their tenants' chains. Any number of processes may do so at once. */
@Injectable()
export class AuditLog {
  /** The tenant whose chain this process last appended to. */
  lastTenant: string | undefined;
  /**
   * Where each chain ended when this process last wrote it, which saves a read. The insert checks the head, so a stale
   * or rolled-back one costs only a retry. A marked tenant has none, so that its events are always checked. A head is
   * not `likely` while an append is under way, or if the last one found that another process had written.
   */
  private readonly heads = new Map<string, Head & { likely: boolean }>();

  constructor(
    private readonly database: Database,
    private readonly definitions: Definitions,
    private readonly projector: Projector,
    private readonly marks: ErasureMarks,
  ) {}

  /**
   * Appends within the caller's transaction, and locks the tenants' chains until it ends. Take no other lock after
   * this. By default it refuses a call whose user has been erased since, so that nothing else is stored of that either.
   */
  async append(tx: Statements, events: readonly AuditEvent[], late: LateCalls = 'refuse'): Promise<void> {
    await releaseUnsent(tx, events);
    await this.storeDefinitions(tx, events);
    await this.appendLocked(tx, toEntries(events), late);
  }

  /**
   * `append` in two steps, so that the first can share a trip to the database with the statements before it. The second
   * takes the same events, whose fields may have changed. Call `storeDefinitions` and `releaseUnsent` first.
   */
  async beginAppend(
    tx: Statements,
    planned: readonly AuditEvent[],
  ): Promise<(events: readonly AuditEvent[]) => Promise<void>> {
    this.noteBegun(planned);
    const named = planned.map(({ tenant, id }) => ({ tenant, ref: refOf(tenant, id) }));
    const ends = named.length > 0 ? await lockEnds(tx, named) : undefined;
    return (events) => this.appendLocked(tx, toEntries(events), 'refuse', ends);
  }

  /**
   * Appends with no read, if this process knows where the chains end. `commit` makes the insert, perhaps as part of a
   * larger statement, and says whether it fitted. After `false` nothing is stored. Call `storeDefinitions` first.
   */
  async tryAppend(events: readonly AuditEvent[], commit: (insert: ChainInsert) => Promise<boolean>): Promise<boolean> {
    if (!this.mayTry(events)) return false;
    this.noteBegun(events);
    const insert = new ChainInsert(toEntries(events), this.heads);
    const fitted = await commit(insert).catch(falseIfDuplicate);
    if (fitted) this.noteAppended(insert);
    return fitted;
  }

  /** Whether `tryAppend` would try. */
  mayTry(events: readonly AuditEvent[]): boolean {
    return events.length > 0 && events.every((event) => !isUnsent(event) && this.heads.get(event.tenant)?.likely);
  }

  /** Commits the events, all or none. That is one statement, unless another process wrote last or a call never left. */
  async write(events: readonly AuditEvent[]): Promise<void> {
    try {
      if (events.some(isUnsent))
        return await this.database.$transaction((tx) => this.append(tx, events, 'keep header'));
      await this.storeDefinitions(this.database, events);
      if (await this.tryAppend(events, (insert) => insert.alone(this.database.direct))) return;
      await this.database.directTransaction((tx) => this.appendLocked(tx, toEntries(events), 'keep header'));
    } catch (cause) {
      if (isDiskFull(cause)) throw diskFullError('audit_unavailable', cause);
      throw new ToolgateError('audit_unavailable', 'The audit log cannot be written. Try again shortly.', { cause });
    }
  }

  private async appendLocked(
    tx: Statements,
    entries: readonly Entry[],
    late: LateCalls,
    read?: LockedEnd[],
  ): Promise<void> {
    if (entries.length === 0) return;
    this.noteBegun(entries);
    // A statement sees what was committed before it began to wait for the lock, so the first read may be stale.
    for (let tries = 0; tries < 2; tries++) {
      const found = tries === 0 && read ? read : await lockEnds(tx, entries);
      const stored = new Set(found.flatMap((row) => row.stored));
      let fresh = entries.filter(({ ref }) => !stored.has(ref));
      for (const { tenant, marked } of found) if (marked) fresh = await this.withoutErased(tx, tenant, fresh, late);
      if (fresh.length === 0) return;
      const insert = new ChainInsert(fresh, new Map(found.map((row) => [row.tenant, row])));
      if (!(await insert.alone(tx))) continue;
      return this.noteAppended(
        insert,
        found.flatMap(({ tenant, marked }) => (marked ? tenant : [])),
      );
    }
    throw new Error('An audit chain moved while it was locked');
  }

  /** Drops the payloads that an erasure in this tenant would have taken, had they been there. The chain must be locked. */
  private async withoutErased(tx: Statements, tenant: string, entries: Entry[], late: LateCalls): Promise<Entry[]> {
    const events = entries.flatMap((entry) => (entry.tenant === tenant && entry.payload !== null ? entry.event : []));
    const covered = new Set(await this.marks.coveredEvents(tx, tenant, events));
    const callIds = [...covered].flatMap((event) => (event.type === 'call' ? event.call_id : []));
    if (callIds.length > 0 && late === 'refuse') throw erasedMeanwhile();
    // Their outcomes name no user, and may come before or after.
    await this.marks.markCalls(tx, tenant, callIds);
    return entries.map((entry) => {
      const { event } = entry;
      const isLate =
        covered.has(event) || (entry.tenant === tenant && 'call_id' in event && callIds.includes(event.call_id));
      if (!isLate) return entry;
      const sealed = withoutPayload(entry);
      const { seq, size, ...header } = openEvent({ ...sealed, seq: 0 });
      return { ...entry, ...sealed, event: header as AuditEvent };
    });
  }

  private noteBegun(events: readonly { tenant: string }[]): void {
    for (const { tenant } of events) {
      const head = this.heads.get(tenant);
      if (head) head.likely = false;
    }
  }

  private noteAppended({ links, starts, ends }: ChainInsert, marked: readonly string[] = []): void {
    for (const link of links) this.projector.recent.add(link, link.event);
    for (const [tenant, { seq, hash }] of ends) {
      const start = starts.get(tenant) as Head;
      const likely = (this.heads.get(tenant) ?? start).hash === start.hash;
      if (marked.includes(tenant)) this.heads.delete(tenant);
      else this.heads.set(tenant, { seq, hash, likely });
      this.lastTenant = tenant;
      this.projector.onAppended(tenant, start.seq, seq);
    }
  }

  async storeDefinitions(sql: Statements, events: readonly AuditEvent[]): Promise<void> {
    const byTenant = new Map<string, Map<string, Definition>>();
    for (const event of events) {
      if (event.type !== 'call' || event.definition === undefined || event.fingerprint === null) continue;
      const { tenant, fingerprint, definition } = event;
      const known = byTenant.get(tenant) ?? new Map<string, Definition>();
      byTenant.set(tenant, known.set(fingerprint, { fingerprint, definition }));
    }
    for (const [tenant, known] of byTenant) await this.definitions.store(sql, tenant, [...known.values()]);
  }
}

/** Waits for the appends that are under way, and holds up others until the commit. */
export async function lockChain(tx: Statements, tenant: string): Promise<void> {
  await tx.$executeRaw`SELECT ${LOCK_CHAIN} FROM (SELECT ${tenant}::text AS tenant) t`;
}

function lockEnds(tx: Statements, entries: readonly Pick<Entry, 'tenant' | 'ref'>[]): Promise<LockedEnd[]> {
  const refs = entries.map(({ ref }) => ref);
  return tx.$queryRaw<LockedEnd[]>`${PREPARED}
    SELECT t.tenant, ${LOCK_CHAIN}::text, coalesce(head.seq, 0)::float8 AS seq, coalesce(head.hash, ${GENESIS}) AS hash,
      ARRAY(SELECT replace(r::text, '-', '') FROM unnest(${column('uuid', refs)}) r
        WHERE t.n = 1 AND EXISTS (SELECT FROM audit_events WHERE ref = r OFFSET 0)) AS stored,
      ${hasMarks(Prisma.sql`t.tenant`)} AS marked
    FROM unnest(${column('text', tenantsOf(entries))}) WITH ORDINALITY t (tenant, n)
    LEFT JOIN LATERAL (SELECT seq, hash FROM audit_events WHERE tenant = t.tenant ORDER BY seq DESC LIMIT 1) head ON true`;
}

function toEntries(events: readonly AuditEvent[]): Entry[] {
  const entries = new Map<string, Entry>();
  for (const event of events) {
    const ref = refOf(event.tenant, event.id);
    if (!entries.has(ref)) entries.set(ref, { tenant: event.tenant, ref, event, ...sealEvent(event) });
  }
  return [...entries.values()];
}
