import { Inject, Injectable } from '@nestjs/common';
import type { RunFacts, RunScope } from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { Database, Prisma, type Transaction } from '../platform/database/database';
import { inSeconds } from '../platform/database/database-clock';
import type { Settings } from '../platform/settings';
import type { Input, Output } from './run-operation';
import { scopeDigest } from './scope-digest';

/** This many calls are kept in order. Those before them are kept as a count for each tool. */
const MAX_LISTED = 1000;

const COLUMNS = Prisma.sql`called, call_ids, earlier, tainted, revision`;

interface Row {
  /** JSON strings. */
  called: string[];
  call_ids: string[];
  /** JSON text. */
  earlier: string;
  tainted: boolean;
  revision: number;
}

type Earlier = NonNullable<RunFacts['earlier']>;

/** What rules see as `run`, carried from one turn of a named conversation to the next. */
@Injectable()
export class Conversations {
  constructor(
    private readonly database: Database,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async read({ scope, conversation, taint }: Input<'conversation'>): Promise<Output<'conversation'>> {
    const id = scopeDigest(scope, conversation);
    const [row] = taint
      ? await this.upsert(this.database, id, scope, true)
      : await this.database.$queryRaw<Row[]>`SELECT ${COLUMNS} FROM conversations WHERE id = ${id}`;
    if (!row) return { facts: { called: [], tainted: false }, revision: 0 };
    const earlier = JSON.parse(row.earlier) as Earlier;
    const called = row.called.map((name) => JSON.parse(name) as string);
    return { facts: { called, ...(earlier.length > 0 && { earlier }), tainted: row.tainted }, revision: row.revision };
  }

  /** False if the conversation has changed since `revision`. The caller must then roll back. */
  async count(tx: Transaction, scope: RunScope, counting: NonNullable<Input<'commit'>['counting']>): Promise<boolean> {
    const { call_id, tool, revision } = counting;
    const id = scopeDigest(scope, counting.conversation);
    const [row] = await this.upsert(tx, id, scope, false);
    const { called, call_ids } = row;
    const place = call_ids.indexOf(call_id);
    if (place >= 0 === (tool !== null)) return true;
    if (revision !== undefined && revision !== row.revision) return false;

    if (tool === null) {
      called.splice(place - call_ids.length, 1);
      call_ids.splice(place, 1);
    } else {
      called.push(JSON.stringify(tool));
      call_ids.push(call_id);
    }
    const earlier = withCounted(row.earlier, called.slice(0, -MAX_LISTED));
    await tx.$executeRaw`
      UPDATE conversations SET called = ${called.slice(-MAX_LISTED)}::text[], call_ids = ${call_ids.slice(-MAX_LISTED)}::text[],
        earlier = ${earlier}, revision = revision + 1
      WHERE id = ${id}`;
    return true;
  }

  /** Locks the conversation, which is made if need be, and renews its lifetime. */
  private upsert(sql: Transaction, id: string, scope: RunScope, taint: boolean): Promise<[Row]> {
    return sql.$queryRaw<[Row]>`
      INSERT INTO conversations AS stored (id, tenant, scope, called, tainted, revision, expires_at)
      VALUES (${id}, ${scope.tenant}, ${scopeDigest(scope)}, '{}', ${taint}, ${Number(taint)},
        ${inSeconds(this.settings.TOOLGATE_CONVERSATION_TTL_DAYS * 86_400)})
      ON CONFLICT (id) DO UPDATE SET tainted = stored.tainted OR excluded.tainted, expires_at = excluded.expires_at,
        scope = excluded.scope, revision = stored.revision + (excluded.tainted AND NOT stored.tainted)::int
      RETURNING ${COLUMNS}`;
  }
}

function withCounted(earlier: string, names: readonly string[]): string {
  if (names.length === 0) return earlier;
  const counts = new Map((JSON.parse(earlier) as Earlier).map(({ tool, count }) => [tool, count]));
  for (const name of names) {
    const tool = JSON.parse(name) as string;
    counts.set(tool, (counts.get(tool) ?? 0) + 1);
  }
  return JSON.stringify(Array.from(counts, ([tool, count]) => ({ tool, count })));
}
