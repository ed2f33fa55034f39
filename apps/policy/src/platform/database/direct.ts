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

/** A direct transaction. Statements that `work` starts together run in that order, and share one trip to the database. */
export function directTransaction<T>(pool: Pool, work: (tx: Statements) => Promise<T>): Promise<T> {
  return transaction(pool, async (tx, commit) => {
    const result = await work(tx);
    await commit();
    return result;
  });
}

/**
 * A direct transaction that takes one trip, since its end travels with its statements. So `work` starts them all before
 * it first waits, and cannot roll them back.
 */
export function directTrip<T>(pool: Pool, work: (tx: Statements) => Promise<T>): Promise<T> {
  return transaction(pool, async (tx, commit) => {
    const [working, committing] = [work(tx), commit()];
    // A statement's failure says more than the commit's, which follows from it.
    await Promise.allSettled([working, committing]);
    const result = await working;
    await committing;
    return result;
  });
}

async function transaction<T>(
  pool: Pool,
  work: (tx: Statements, commit: () => Promise<void>) => Promise<T>,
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
  const commit = async (): Promise<void> => {
    ended = true;
    // After a statement has failed, Postgres answers COMMIT with ROLLBACK.
    if (begun && (await client.query('COMMIT')).command !== 'COMMIT')
      throw new Error('The transaction was rolled back');
  };
  try {
    const result = await work(tx, commit);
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
