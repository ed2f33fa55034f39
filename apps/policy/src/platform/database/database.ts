import { PrismaPg } from '@prisma/adapter-pg';
import type { Pool } from 'pg';
import { PrismaClient, type Prisma } from '../../generated/client';
import { statementName } from './statement-name';

export { Prisma } from '../../generated/client';

const TRANSACTION_LIMIT_MS = 60_000;

/** Inside a transaction use only this: the embedded database has one connection, so `Database` would wait for ever. */
export type Transaction = Prisma.TransactionClient;

export interface DatabaseOptions {
  /** How long a transaction may wait for a connection, in ms. */
  maxWait: number;
  /** Whether statements marked `PREPARED` are. A pooler in front of a server may not keep them. */
  prepares: boolean;
}

export class Database extends PrismaClient {
  /**
   * `$executeRaw` straight through the pool, for what runs on every call: Prisma's layers cost as much as a short
   * statement does. Values are strings, numbers or null, and errors are those of `pg`.
   */
  readonly execute: (statement: Prisma.Sql) => Promise<number>;

  constructor(pool: Pool, { maxWait, prepares }: DatabaseOptions) {
    const statementNameGenerator = prepares ? statementName : undefined;
    super({
      adapter: new PrismaPg(pool, { statementNameGenerator }),
      transactionOptions: { maxWait, timeout: TRANSACTION_LIMIT_MS },
    });
    this.execute = async ({ text, values }) =>
      (await pool.query({ name: statementNameGenerator?.({ sql: text }), text, values })).rowCount ?? 0;
  }
}
