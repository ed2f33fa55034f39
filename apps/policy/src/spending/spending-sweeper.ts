import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LOGGER, SETTINGS } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database, Prisma, type Transaction } from '../platform/database/database';
import { RepeatingTask } from '../platform/repeating-task';
import type { Settings } from '../platform/settings';
import { periodOf, today } from './budgets/budget-period';
import { lockSpending } from './spending-lock';

const SWEEP_EVERY_MS = 10 * 60_000;
const BATCH_ROWS = 1000;
const TABLES = ['usage', 'run_rounds', 'budget_counters', 'reservations', 'budgets', 'prices'];

/** The row stays in its tenant's totals. Its id was made from the user's name, so that goes too. */
const WITHOUT_USER = Prisma.sql`"user" = '', id = gen_random_uuid()::text`;

/** Removes usage, or the users' names in it: in time, or when a tenant or a user is to be forgotten. */
@Injectable()
export class SpendingSweeper implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;

  constructor(
    private readonly database: Database,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new RepeatingTask('sweep usage', () => this.sweep(), logger);
  }

  onApplicationBootstrap(): void {
    this.task.start(SWEEP_EVERY_MS);
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /** Does a batch of each kind, and resolves to whether there may be more. What a budget still counts is left alone. */
  async sweep(): Promise<boolean> {
    const day = Prisma.sql`${today()}::date`;
    const month = Prisma.sql`${periodOf({ period: 'month' }, today()).start}::date`;
    const oldest = Prisma.sql`least(${day} - ${this.settings.TOOLGATE_USAGE_TTL_DAYS}::int, ${month})`;
    const notHeld = Prisma.sql`tenant NOT IN (SELECT name FROM tenants WHERE legal_hold)`;
    const counts = [
      await this.deleteBatch('usage', Prisma.sql`day < ${oldest} AND ${notHeld}`),
      await this.deleteBatch('run_rounds', Prisma.sql`time < ${oldest} AND ${notHeld}`),
      // A day late, so that a report that was delayed past midnight does not announce a threshold again.
      await this.deleteBatch('budget_counters', Prisma.sql`start < date_trunc('month', ${day} - 1)`),
      await this.deleteBatch('reservations', Prisma.sql`day < ${month} - 1`),
      await this.deleteBatch('reporters', Prisma.sql`expires_at < ${month} - 1`),
      await this.database.$executeRaw`
        UPDATE usage SET ${WITHOUT_USER} WHERE ctid = ANY (ARRAY(
          SELECT usage.ctid FROM tenants JOIN usage ON tenant = name
          WHERE retention_days IS NOT NULL AND NOT legal_hold AND "user" > '' AND day < least(${day} - retention_days, ${month})
          LIMIT ${BATCH_ROWS} FOR UPDATE OF usage SKIP LOCKED))`,
    ];
    return counts.includes(BATCH_ROWS);
  }

  /** Takes a user's name out of usage, counters and reservations. The totals of the tenant and its keys stay. */
  async eraseUser(tx: Transaction, tenant: string, user: string): Promise<void> {
    await lockSpending(tx, [tenant]);
    await tx.$executeRaw`UPDATE usage SET ${WITHOUT_USER} WHERE tenant = ${tenant} AND "user" = ${user}`;
    await tx.reservation.updateMany({ where: { tenant, user }, data: { user: '' } });
    await tx.$executeRaw`
      DELETE FROM budget_counters WHERE tenant = ${tenant} AND subject = ${user}
        AND budget IN (SELECT name FROM budgets WHERE tenant = ${tenant} AND settings->>'per' = 'user')`;
  }

  async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    await lockSpending(tx, [tenant]);
    for (const table of TABLES) await tx.$executeRaw`DELETE FROM ${Prisma.raw(table)} WHERE tenant = ${tenant}`;
  }

  private deleteBatch(name: string, condition: Prisma.Sql): Promise<number> {
    const table = Prisma.raw(name);
    return this.database.$executeRaw`
      DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED))`;
  }
}
