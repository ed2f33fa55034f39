import type { Client, ClientBase, Pool, QueryResult } from 'pg';
import { Prisma } from '../../generated/client';
import { statementName } from './statement-name';

type Query = TemplateStringsArray | Prisma.Sql;

/** What runs raw SQL: the database, a transaction, or the direct form of either. */
export interface Statements {
  $queryRaw<Rows>(query: Query, ...values: unknown[]): Promise<Rows>;
  $executeRaw(query: Query, ...values: unknown[]): Promise<number>;
}

type Send = (config: { name: string; text: string; values: unknown[] }) => Promise<QueryResult>;

/**
 * Raw SQL straight through `pg`, for what runs in every turn: Prisma's layers cost more than a short statement does.
 * Values are strings, numbers, booleans or null. Rows and errors are those of `pg`.
 */
export function direct(send: Send): Statements {
  const run = (query: Query, values: unknown[]): Promise<QueryResult> => {
    const statement = 'raw' in query ? Prisma.sql(query, ...values) : query;
    const { text } = statement;
    return send({ name: statementName(text), text, values: statement.values });
  };
  return {
    $queryRaw: async <Rows>(query: Query, ...values: unknown[]) => (await run(query, values)).rows as Rows,
    $executeRaw: async (query, ...values) => (await run(query, values)).rowCount ?? 0,
  };
}

/**
 * Sends the commit right behind the statements that `last` has started, which saves a trip. They can then not be rolled
 * back, and no other may follow.
 */
export type CommitWith = <T>(last: Promise<T>) => Promise<T>;

/** A direct transaction. Statements that `work` starts together run in that order, and share one trip to the database. */
export async function directTransaction<T>(
  pool: Pool,
  work: (tx: Statements, commitWith: CommitWith) => Promise<T>,
): Promise<T> {
  const client = await pool.connect();
  let begun: Promise<unknown> | undefined;
  let ended = false;
  const tx = direct(async (config) => {
    if (ended) throw new Error('The transaction has ended');
    gatherWrites(client);
    begun ??= client.query('BEGIN');
    return (await Promise.all([begun, client.query(config)]))[1];
  });
  const commitWith: CommitWith = async (last) => {
    ended = true;
    const commit = begun && client.query('COMMIT');
    await Promise.allSettled([last, commit]);
    const result = await last;
    // After a statement has failed, Postgres answers COMMIT with ROLLBACK.
    if (commit && (await commit).command !== 'COMMIT') throw new Error('The transaction was rolled back');
    return result;
  };
  try {
    const result = await work(tx, commitWith);
    if (!ended) await commitWith(Promise.resolve());
    client.release();
    return result;
  } catch (error) {
    ended = true;
    await client.query('ROLLBACK').then(
      () => client.release(),
      () => client.release(true),
    );
    throw error;
  }
}

function gatherWrites(client: ClientBase): void {
  const { stream } = (client as Client).connection;
  stream.cork();
  queueMicrotask(() => stream.uncork());
}
