import { hash } from 'node:crypto';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { MAX_SUBSCRIPTIONS, type SubscriptionsPort } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database } from '../platform/database/database';
import { NoticeBus } from '../platform/notice-bus';
import { RepeatingTask } from '../platform/repeating-task';

const LIFE_MS = 3_600_000;
const SWEEP_EVERY_MS = 600_000;

type Input<Name extends keyof SubscriptionsPort> = Parameters<SubscriptionsPort[Name]>[0];

/** Keeps the subscriptions of MCP clients, so that they hold on whichever gateway a client listens. */
@Injectable()
export class Subscriptions implements SubscriptionsPort, OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;

  constructor(
    private readonly database: Database,
    private readonly notices: NoticeBus,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new RepeatingTask('sweep subscriptions', () => this.sweep(), logger);
  }

  onApplicationBootstrap(): void {
    this.task.start(SWEEP_EVERY_MS);
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  async add(row: Input<'add'>): Promise<boolean> {
    const { tenant, client } = row;
    const uri_hash = hash('sha256', row.uri);
    const others = await this.database.subscription.count({ where: { tenant, client, uri_hash: { not: uri_hash } } });
    if (others >= MAX_SUBSCRIPTIONS) return false;
    const data = { ...row, uri_hash, expires_at: expiry() };
    await this.database.subscription.createMany({ data, skipDuplicates: true });
    this.notices.publish({ type: 'subscriptions_changed', client });
    return true;
  }

  async remove({ tenant, client, uri }: Input<'remove'>): Promise<null> {
    const where = { tenant, client, uri_hash: hash('sha256', uri) };
    const { count } = await this.database.subscription.deleteMany({ where });
    if (count > 0) this.notices.publish({ type: 'subscriptions_changed', client });
    return null;
  }

  renew(where: Input<'renew'>): ReturnType<SubscriptionsPort['renew']> {
    const select = { label: true, own: true, uri: true } as const;
    return this.database.subscription.updateManyAndReturn({ where, data: { expires_at: expiry() }, select });
  }

  async sweep(): Promise<boolean> {
    await this.database.subscription.deleteMany({ where: { expires_at: { lt: new Date() } } });
    return false;
  }
}

function expiry(): Date {
  return new Date(Date.now() + LIFE_MS);
}
