import { PrismaPg } from '@prisma/adapter-pg';
import type { Pool } from 'pg';
import { PrismaClient, type Prisma } from '../../generated/client';
import { direct, directTransaction, type CommitWith, type Statements } from './direct';
import { prismaStatementNames } from './statement-name';

export { Prisma } from '../../generated/client';
export type { Statements } from './direct';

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
  readonly direct: Statements;
  readonly directTransaction: <T>(work: (tx: Statements, commitWith: CommitWith) => Promise<T>) => Promise<T>;

  constructor(pool: Pool, { maxWait, schema }: DatabaseOptions) {
    super({
      adapter: new PrismaPg(pool, { schema, statementNameGenerator: prismaStatementNames() }),
      transactionOptions: { maxWait, timeout: TRANSACTION_LIMIT_MS },
    });
    this.direct = direct((statement) => pool.query(statement));
    this.directTransaction = (work) => directTransaction(pool, work);
  }
}
