import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LOGGER, SETTINGS } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database, Prisma } from '../platform/database/database';
import { STATEMENT_START } from '../platform/database/database-clock';
import { RepeatingTask } from '../platform/repeating-task';
import type { Settings } from '../platform/settings';

const SWEEP_EVERY_MS = 60_000;
const BATCH_ROWS = 500;

/** Deletes what has outlived its time. Reads check the time themselves, so this only frees space and erases. */
@Injectable()
export class RunSweeper implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;

  constructor(
    private readonly database: Database,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new RepeatingTask('sweep runs', () => this.sweep(), logger);
  }

  onApplicationBootstrap(): void {
    this.task.start(SWEEP_EVERY_MS);
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /** Deletes a batch of each kind, and resolves to whether there may be more. */
  async sweep(): Promise<boolean> {
    const expired = Prisma.sql`expires_at <= ${STATEMENT_START}`;
    const lifetime = Prisma.sql`make_interval(secs => ${this.settings.TOOLGATE_JOURNAL_TTL_SECONDS}::float8)`;
    const unneeded = Prisma.sql`NOT open AND expires_at <= ${STATEMENT_START} - ${lifetime} AND NOT EXISTS (
      SELECT FROM approval_waits JOIN runs ON runs.id = run_id WHERE approval_id = approvals.id)`;
    // The extra minute lets a commit finish that has just found the list fresh.
    const unused = Prisma.sql`fresh_until <= ${STATEMENT_START} - interval '1 minute'
      AND NOT EXISTS (SELECT FROM runs WHERE tools = tool_lists.id)`;
    // The run that waits on a pause may be resumed for this long, to hear what became of the call.
    const wait = Prisma.sql`make_interval(secs => ${this.settings.TOOLGATE_APPROVAL_TTL_SECONDS}::float8)`;
    const forgotten = Prisma.sql`expires_at <= ${STATEMENT_START} - ${lifetime} - ${wait}`;
    const counts = [
      await this.deleteBatch('runs', expired),
      await this.deleteBatch('tool_lists', unused),
      await this.deleteBatch('conversations', expired),
      await this.deleteBatch('passages', expired),
      await this.deleteBatch('stored_responses', expired),
      await this.deleteBatch('approvals', unneeded),
      await this.deleteBatch('pauses', forgotten),
    ];
    return counts.includes(BATCH_ROWS);
  }

  private deleteBatch(name: string, condition: Prisma.Sql): Promise<number> {
    const table = Prisma.raw(name);
    return this.database.$executeRaw`
      DELETE FROM ${table} WHERE id = ANY (ARRAY(
        SELECT id FROM ${table} WHERE ${condition} LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED))`;
  }
}
