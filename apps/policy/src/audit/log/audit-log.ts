import { Injectable } from '@nestjs/common';
import {
  GENESIS,
  linkHash,
  openEvent,
  sealEvent,
  withoutPayload,
  type AuditEvent,
  type ChainLink,
  type SealedEvent,
} from '@toolgate/audit-chain';
import { diskFullError, ToolgateError } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import { Database, Prisma, type Statements } from '../../platform/database/database';
import { isDiskFull } from '../../platform/database/is-outage';
import { PREPARED } from '../../platform/database/statement-name';
import { Projector } from '../calls/projector';
import { erasedMeanwhile, ErasureMarks, hasMarks } from '../erasure/erasure-marks';
import { isUnsent, releaseUnsent } from '../limits/release-unsent';
import { Definitions, type Definition } from './definitions';
import { EMPTY_HEAD, type Head } from './read-chain';
import { refOf } from './ref-of';

interface Entry extends SealedEvent {
  tenant: string;
  ref: string;
  event: AuditEvent;
}

/** Where a chain ends. `marked`: a user of its tenant was erased lately. */
type End = Head & { marked?: boolean };

/** A chain that is locked. `stored` has the refs of those events about to be appended that the log has already. */
type LockedEnd = End & { tenant: string; stored: string[] };

/** What becomes of a decision on a call that was made before its user's erasure, and arrives after it. */
type LateCalls = 'refuse' | 'keep header';

/** Locks a tenant's chain until the commit. Every writer takes these locks in name order, so none can deadlock. */
const LOCK_CHAIN = Prisma.sql`pg_advisory_xact_lock(hashtextextended('audit ' || t.tenant, 0))`;

const UNIQUE_VIOLATION = '23505';

/** Appends events to their tenants' chains. Any number of processes may do so at once. */
@Injectable()
export class AuditLog {
  /** The tenant whose chain this process last appended to. */
  lastTenant: string | undefined;
  /**
   * Where each chain ended when this process last wrote it, which saves a read. The insert checks the head, so a stale
   * or rolled-back one costs only a retry. A marked tenant has none, so that its events are always checked.
   */
  private readonly heads = new Map<string, Head>();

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
    const named = planned.map(({ tenant, id }) => ({ tenant, ref: refOf(tenant, id) }));
    const ends = named.length > 0 ? await lockEnds(tx, named) : undefined;
    return (events) => this.appendLocked(tx, toEntries(events), 'refuse', ends);
  }

  /** Commits the events, all or none. That is one statement, unless another process wrote last or a call never left. */
  async write(events: readonly AuditEvent[]): Promise<void> {
    try {
      if (events.some(isUnsent))
        return await this.database.$transaction((tx) => this.append(tx, events, 'keep header'));
      await this.storeDefinitions(this.database, events);
      const entries = toEntries(events);
      const guessed = entries.every(({ tenant }) => this.heads.has(tenant));
      if (guessed && (await this.insert(this.database.direct, entries, this.heads).catch(falseIfDuplicate))) return;
      await this.database.directTransaction((tx) => this.appendLocked(tx, entries, 'keep header'));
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
    // A statement sees what was committed before it began to wait for the lock, so the first read may be stale.
    for (let tries = 0; tries < 2; tries++) {
      const found = tries === 0 && read ? read : await lockEnds(tx, entries);
      const stored = new Set(found.flatMap((row) => row.stored));
      let fresh = entries.filter(({ ref }) => !stored.has(ref));
      for (const { tenant, marked } of found) if (marked) fresh = await this.withoutErased(tx, tenant, fresh, late);
      const heads = new Map(found.map((row) => [row.tenant, row]));
      if (await this.insert(tx, fresh, heads)) return;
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

  /** Inserts nothing, and returns false, unless `heads` are where the chains end. */
  private async insert(sql: Statements, entries: readonly Entry[], heads: Map<string, End>): Promise<boolean> {
    if (entries.length === 0) return true;
    const tenants = tenantsOf(entries);
    const starts = new Map(tenants.map((tenant) => [tenant, heads.get(tenant) ?? EMPTY_HEAD]));
    const ends = new Map(starts);
    const links = entries.map((entry) => {
      const prev = ends.get(entry.tenant) as Head;
      const head = { seq: prev.seq + 1, hash: linkHash(prev.hash, prev.seq + 1, entry.header) };
      ends.set(entry.tenant, head);
      const { tenant, ref, event, header, salt, payload } = entry;
      return { tenant, ref, event, header, salt, payload, seq: head.seq, prev: prev.hash, hash: head.hash };
    });
    const of = (field: keyof ChainLink | 'tenant' | 'ref'): (string | number | null)[] =>
      links.map((link) => link[field]);
    const expected = [...starts.values()].map(({ hash }) => hash);

    const inserted = await sql.$executeRaw`${PREPARED}
      WITH links AS (
        SELECT * FROM unnest(${column('text', of('tenant'))}, ${column('bigint', of('seq'))}, ${column('uuid', of('ref'))},
          ${column('text', of('header'))}, ${column('text', of('prev'))}, ${column('text', of('hash'))},
          ${column('text', of('salt'))}, ${column('text', of('payload'))})
          l (tenant, seq, ref, header, prev, hash, salt, payload)
        WHERE (
          SELECT count(${LOCK_CHAIN}) > 0 AND bool_and(t.hash = coalesce(
            (SELECT hash FROM audit_events WHERE tenant = t.tenant ORDER BY seq DESC LIMIT 1), ${GENESIS}))
          FROM unnest(${column('text', tenants)}, ${column('text', expected)}) t (tenant, hash))
      ), payloads AS (
        INSERT INTO audit_payloads (tenant, seq, salt, payload)
        SELECT tenant, seq, salt, payload FROM links WHERE payload IS NOT NULL)
      INSERT INTO audit_events (tenant, seq, ref, header, prev, hash)
      SELECT tenant, seq, ref, header, prev, hash FROM links`;
    if (inserted === 0) return false;

    for (const link of links) this.projector.recent.add(link, link.event);
    for (const [tenant, head] of ends) {
      if (heads.get(tenant)?.marked) this.heads.delete(tenant);
      else this.heads.set(tenant, head);
      this.lastTenant = tenant;
      this.projector.onAppended(tenant, (starts.get(tenant) as Head).seq, head.seq);
    }
    return true;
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

const tenantsOf = (entries: readonly { tenant: string }[]): string[] =>
  [...new Set(entries.map(({ tenant }) => tenant))].sort();

/** A unique index refuses an event that is stored already, or a number that another process has just used. */
function falseIfDuplicate(error: unknown): false {
  if ((error as { code?: string }).code === UNIQUE_VIOLATION) return false;
  throw error;
}
