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
  /** Where the tables are, if not in `public`. */
  schema?: string;
}

export class Database extends PrismaClient {
  /**
   * `$executeRaw` straight through the pool, for what runs on every call: Prisma's layers cost as much as a short
   * statement does. Values are strings, numbers or null, and errors are those of `pg`.
   */
  readonly execute: (statement: Prisma.Sql) => Promise<number>;

  constructor(pool: Pool, { maxWait, schema }: DatabaseOptions) {
    super({
      adapter: new PrismaPg(pool, { schema, statementNameGenerator: statementName }),
      transactionOptions: { maxWait, timeout: TRANSACTION_LIMIT_MS },
    });
    this.execute = async ({ text, values }) =>
      (await pool.query({ name: statementName({ sql: text }), text, values })).rowCount ?? 0;
  }
}
