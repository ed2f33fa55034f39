import { Inject, Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { newId } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database, type Transaction } from '../../platform/database/database';
import { Projector } from '../calls/projector';
import { mayErase } from '../erasure/legal-hold';
import { AuditLog } from './audit-log';

const SWEEP_EVERY_MS = 60_000;
const DAY_MS = 86_400_000;

/** The most events that one transaction, and so one erasure event, covers. */
const MAX_ERASED = 1000;

/** Erases payloads, oldest first, once they have been stored for their tenant's `retention_days`, unless it is on hold. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnApplicationShutdown {
  private timer: NodeJS.Timeout | undefined;
  private sweeping: Promise<void> | undefined;
  private closed = false;

  constructor(
    private readonly database: Database,
    private readonly log: AuditLog,
    private readonly projector: Projector,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const start = (): void => {
      this.sweeping ??= this.sweep(new Date())
        .catch((err: unknown) => this.logger.warn({ err }, 'retention failed, and will be tried again'))
        .finally(() => (this.sweeping = undefined));
    };
    this.timer = setInterval(start, SWEEP_EVERY_MS).unref();
    start();
  }

  async onApplicationShutdown(): Promise<void> {
    this.closed = true;
    clearInterval(this.timer);
    await this.sweeping;
  }

  async sweep(now: Date): Promise<void> {
    const due = await this.database.$queryRaw<{ name: string; days: number }[]>`
      SELECT name, retention_days AS days FROM tenants t
      WHERE retention_days IS NOT NULL AND NOT legal_hold AND retention_days * ${DAY_MS}::float8 <= ${now.getTime()}::float8 - (
        SELECT extract(epoch FROM stored_at) * 1000 FROM audit_events
        WHERE tenant = t.name AND seq = (SELECT seq FROM audit_payloads WHERE tenant = t.name ORDER BY seq LIMIT 1))`;
    for (const { name, days } of due) {
      while (!this.closed && (await this.database.$transaction((tx) => this.erase(tx, name, days, now)))) {
        await this.projector.catchUp(name);
      }
    }
  }

  /** Returns whether it erased anything. */
  private async erase(tx: Transaction, tenant: string, days: number, now: Date): Promise<boolean> {
    if (!(await mayErase(tx, tenant))) return false;
    const oldest = await tx.auditPayload.findFirst({
      where: { tenant },
      orderBy: { seq: 'asc' },
      select: { seq: true },
    });
    if (!oldest) return false;

    const from = Number(oldest.seq);
    const events = await tx.auditEvent.findMany({
      where: { tenant, seq: { gte: from, lt: from + MAX_ERASED } },
      orderBy: { seq: 'asc' },
      select: { stored_at: true },
    });
    const young = events.findIndex(({ stored_at }) => stored_at.getTime() + days * DAY_MS > now.getTime());
    const through = from + (young === -1 ? events.length : young) - 1;
    if (through < from) return false;

    await tx.auditPayload.deleteMany({ where: { tenant, seq: { gte: from, lte: through } } });
    const envelope = { version: 1, id: newId('evt'), tenant, time: now.toISOString() } as const;
    await this.log.append(tx, [
      { ...envelope, type: 'erasure', from_seq: from, through_seq: through, retention_days: days },
    ]);
    return true;
  }
}
