import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { historyMarkSchema, type HistoryMark, type RestoreCause } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import { AuditLog } from '../../audit/log/audit-log';
import { Database, type Transaction } from '../../platform/database/database';
import { RepeatingTask } from '../../platform/repeating-task';
import { DATA_DIR, REDIS } from '../../platform/tokens';
import { hasLost, readMark } from './history-mark';
import { detectMove } from './place';
import { Restores } from './restores';

const WATCH_EVERY_MS = 500;

/** The Redis key of the newest `HistoryMark`. */
export const MARK_KEY = 'toolgate:history-mark:v1';

/**
 * Detects a restore before the app serves. A Postgres server can also go back in time under a running cluster, or with
 * all its ids kept. To detect that, a mark of the newest state is kept outside the database: in this process, in Redis
 * and in the gateways.
 */
@Injectable()
export class RestoreWatch implements OnModuleInit, OnModuleDestroy {
  mark: HistoryMark | null = null;
  private readonly watching: RepeatingTask;
  private started = false;

  constructor(
    private readonly database: Database,
    private readonly restores: Restores,
    private readonly log: AuditLog,
    @Inject(DATA_DIR) private readonly folder: string | null,
    @Inject(REDIS) private readonly redis: Redis | null,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.watching = new RepeatingTask('watch for a restore', () => this.watch(), logger);
  }

  async onModuleInit(): Promise<void> {
    const shared = await this.sharedMark();
    await this.restores.recordIf((tx) => this.findCause(tx, [shared]));
    this.started = true;
    if (this.redis) this.watching.start(WATCH_EVERY_MS);
  }

  /** Records the place again, so that a copy of the folder made while this process ran counts as a restore. */
  async onModuleDestroy(): Promise<void> {
    await this.watching.stop();
    if (!this.started || !this.folder) return;
    await this.restores
      .recordIf((tx) => this.findCause(tx, []))
      .catch((err: unknown) => this.logger.warn({ err }, "The data folder's place was not renewed"));
  }

  /** Records a restore if the database is a loaded dump, or lacks what one of these marks saw. */
  async check(marks: readonly (HistoryMark | null)[]): Promise<void> {
    if (await this.findCause(this.database, marks)) await this.restores.recordIf((tx) => this.findCause(tx, marks));
  }

  private async findCause(sql: Transaction, marks: readonly (HistoryMark | null)[]): Promise<RestoreCause | null> {
    const moved = await detectMove(sql, this.folder);
    if (moved) return moved;
    for (const mark of marks) if (mark && (await hasLost(sql, mark))) return 'later_state_seen';
    return null;
  }

  /** Reads the next mark before checking the old one, so that a restore between the two reads cannot go unnoticed. */
  private async watch(): Promise<boolean> {
    const { lastTenant } = this.log;
    const next = lastTenant === undefined ? undefined : await readMark(this.database, lastTenant);
    const shared = await this.sharedMark();
    await this.check([this.mark, shared?.hash === this.mark?.hash ? null : shared]);
    if (next && next.hash !== this.mark?.hash) this.mark = next;
    if (shared && shared.time >= (this.mark?.time ?? 0)) return false;
    // A failure is ignored: this process and the gateways keep the mark too, and a Redis outage is logged elsewhere.
    if (this.mark) await this.redis?.set(MARK_KEY, JSON.stringify(this.mark)).catch(() => {});
    return false;
  }

  private async sharedMark(): Promise<HistoryMark | null> {
    try {
      return historyMarkSchema.parse(JSON.parse((await this.redis?.get(MARK_KEY)) ?? ''));
    } catch {
      return null;
    }
  }
}
