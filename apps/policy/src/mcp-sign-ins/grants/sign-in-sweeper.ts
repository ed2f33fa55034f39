import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database } from '../../platform/database/database';
import { STATEMENT_START } from '../../platform/database/database-clock';
import { RepeatingTask } from '../../platform/repeating-task';

const SWEEP_EVERY_MS = 60_000;
const BATCH_ROWS = 500;

/** Erases expired sign-ins and unused codes. Reads check the time themselves. */
@Injectable()
export class SignInSweeper implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;

  constructor(
    private readonly database: Database,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new RepeatingTask('sweep MCP sign-ins', () => this.sweep(), logger);
  }

  onApplicationBootstrap(): void {
    this.task.start(SWEEP_EVERY_MS);
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /** Resolves to whether there may be more. */
  async sweep(): Promise<boolean> {
    const count = await this.database.$executeRaw`
      DELETE FROM mcp_sign_ins WHERE id = ANY (ARRAY(
        SELECT id FROM mcp_sign_ins WHERE expires_at <= ${STATEMENT_START} LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED))`;
    return count === BATCH_ROWS;
  }
}
