import { PrismaClient, type Prisma } from '../generated/client';

export { Prisma } from '../generated/client';

/** Inside a transaction use only this: the embedded database has one connection, so `Database` would wait for ever. */
export type Transaction = Prisma.TransactionClient;

export class Database extends PrismaClient {}
