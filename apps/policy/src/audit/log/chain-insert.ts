import { GENESIS, linkHash, type AuditEvent, type ChainLink, type SealedEvent } from '@toolgate/audit-chain';
import { column } from '../../platform/database/column';
import { Prisma, type Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';
import { EMPTY_HEAD, type Head } from './read-chain';

export interface Entry extends SealedEvent {
  tenant: string;
  ref: string;
  event: AuditEvent;
}

/** Locks the chain of `t.tenant` until the commit. Every writer takes these locks in name order, so none can deadlock. */
export const LOCK_CHAIN = Prisma.sql`pg_advisory_xact_lock(hashtextextended('audit ' || t.tenant, 0))`;

const UNIQUE_VIOLATION = '23505';

/** Entries that are linked to where their chains are thought to end, and the SQL that inserts them if that is so. */
export class ChainInsert {
  readonly links: (Entry & ChainLink)[];
  /** By tenant, in name order. */
  readonly starts: ReadonlyMap<string, Head>;
  readonly ends: ReadonlyMap<string, Head>;

  constructor(entries: readonly Entry[], heads: ReadonlyMap<string, Head>) {
    this.starts = new Map(tenantsOf(entries).map((tenant) => [tenant, heads.get(tenant) ?? EMPTY_HEAD]));
    const ends = new Map(this.starts);
    this.links = entries.map(({ tenant, ref, event, header, salt, payload }) => {
      const { seq: last, hash: prev } = ends.get(tenant) as Head;
      const [seq, hash] = [last + 1, linkHash(prev, last + 1, header)];
      ends.set(tenant, { seq, hash });
      return { tenant, ref, event, header, salt, payload, seq, prev, hash };
    });
    this.ends = ends;
  }

  /** The condition that each chain ends at its start. It locks them. */
  fits(): Prisma.Sql {
    const hashes = Array.from(this.starts.values(), ({ hash }) => hash);
    return Prisma.sql`(
      SELECT count(${LOCK_CHAIN}) > 0 AND bool_and(t.hash = coalesce(
        (SELECT hash FROM audit_events WHERE tenant = t.tenant ORDER BY seq DESC LIMIT 1), ${GENESIS}))
      FROM unnest(${column('text', [...this.starts.keys()])}, ${column('text', hashes)}) t (tenant, hash))`;
  }

  /** The parts of a `WITH` that insert the links. The statement has a part `verdict`, whose `ok` must include `fits`. */
  parts(): Prisma.Sql {
    const of = (type: 'text' | 'uuid' | 'bigint', field: keyof ChainLink | 'tenant' | 'ref'): Prisma.Sql =>
      column(
        type,
        this.links.map((link) => link[field]),
      );
    return Prisma.sql`links AS (
        SELECT * FROM unnest(${of('text', 'tenant')}, ${of('bigint', 'seq')}, ${of('uuid', 'ref')}, ${of('text', 'header')},
          ${of('text', 'prev')}, ${of('text', 'hash')}, ${of('text', 'salt')}, ${of('text', 'payload')})
          l (tenant, seq, ref, header, prev, hash, salt, payload)
        WHERE (TABLE verdict)
      ), payloads AS (
        INSERT INTO audit_payloads (tenant, seq, salt, payload)
        SELECT tenant, seq, salt, payload FROM links WHERE payload IS NOT NULL
      ), events AS (
        INSERT INTO audit_events (tenant, seq, ref, header, prev, hash)
        SELECT tenant, seq, ref, header, prev, hash FROM links)`;
  }

  /** Inserts the links in a statement of their own, and says whether they fitted. */
  async alone(sql: Statements): Promise<boolean> {
    const [{ ok }] = await sql.$queryRaw<[{ ok: boolean }]>`${PREPARED}
      WITH verdict AS (SELECT ${this.fits()} AS ok), ${this.parts()} TABLE verdict`;
    return ok;
  }
}

export function tenantsOf(entries: readonly { tenant: string }[]): string[] {
  return [...new Set(entries.map(({ tenant }) => tenant))].sort();
}

/** A unique index refuses an event that is stored already, or a number that another process has just used. */
export function falseIfDuplicate(error: unknown): false {
  if ((error as { code?: string }).code === UNIQUE_VIOLATION) return false;
  throw error;
}
