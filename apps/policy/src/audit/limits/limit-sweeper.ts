import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database, Prisma } from '../../platform/database/database';
import { STATEMENT_START } from '../../platform/database/database-clock';
import { RepeatingTask } from '../../platform/repeating-task';
import { Meters } from './meters';

const SWEEP_EVERY_MS = 60_000;
const BATCH_ROWS = 2000;

const EXPIRED = Prisma.sql`expires_at <= ${STATEMENT_START}`;

/** Deletes the entries that have left their windows, and the meters that no rule uses. No total depends on it. */
@Injectable()
export class LimitSweeper implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;

  constructor(
    private readonly database: Database,
    private readonly meters: Meters,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new RepeatingTask('sweep limits', () => this.sweep(), logger);
  }

  onApplicationBootstrap(): void {
    this.task.start(SWEEP_EVERY_MS);
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /** Deletes a batch of each kind, and resolves to whether there may be more. */
  async sweep(): Promise<boolean> {
    const unused = Prisma.sql`meter = ANY (ARRAY(SELECT id FROM limit_meters WHERE ${EXPIRED}))`;
    const empty = Prisma.sql`${EXPIRED} AND NOT EXISTS (SELECT FROM limit_entries WHERE meter = id)`;
    const counts = [
      await this.deleteBatch('limit_entries', EXPIRED),
      await this.deleteBatch('limit_entries', unused),
      await this.deleteBatch('limit_meters', empty),
      await this.deleteBatch('unsent_calls', EXPIRED),
    ];
    if (counts.includes(BATCH_ROWS)) return true;
    // Otherwise the first call under a rule, a week after it was saved, would wait while that week's log is read.
    const behind = await this.database.$queryRaw<{ tenant: string }[]>`
      SELECT DISTINCT tenant FROM limit_meters WHERE revision IS NOT NULL AND NOT caught_up`;
    for (const { tenant } of behind) await this.meters.readLate(tenant);
    return false;
  }

  private deleteBatch(name: string, condition: Prisma.Sql): Promise<number> {
    const table = Prisma.raw(name);
    return this.database.$executeRaw`
      DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED))`;
  }
}
