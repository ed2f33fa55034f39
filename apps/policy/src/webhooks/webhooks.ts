import { Injectable } from '@nestjs/common';
import type { WebhookEvent } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import type { Transaction } from '../platform/database/database';
import { eventBody } from './event-body';
import { Outbox, type Step } from './outbox';
import { WebhookDispatcher } from './webhook-dispatcher';

/** Tells a tenant's webhooks of an event, if and only if the caller's transaction commits. */
@Injectable()
export class Webhooks {
  constructor(
    private readonly outbox: Outbox,
    private readonly dispatcher: WebhookDispatcher,
  ) {}

  emit(tx: Transaction, tenant: string, type: WebhookEvent, data: object): Promise<void> {
    return this.emitJson(tx, tenant, type, stringifyJson(data));
  }

  async emitJson(tx: Transaction, tenant: string, type: WebhookEvent, dataJson: string): Promise<void> {
    const where = { tenant, settings: { path: ['events'], array_contains: [type] } };
    for (const { name, settings } of await tx.webhook.findMany({ where, select: { name: true, settings: true } })) {
      if ((settings as { enabled?: boolean }).enabled === false) continue;
      await this.outbox.add(tx, tenant, name, eventBody(tenant, type, dataJson));
    }
  }

  /** After a commit, this saves the wait for the dispatcher's next look at the outbox. */
  deliverSoon(): void {
    this.dispatcher.wake();
  }

  /** Gives up the deliveries about a user, who has one of these names in them. */
  eraseUser(tenant: string, names: readonly string[], inTransaction: Step): Promise<void> {
    const isTheirs = (body: string): boolean => {
      const { data } = JSON.parse(body) as { data?: { user?: string | null } };
      return names.some((name) => name === data?.user);
    };
    return this.outbox.removeIf(tenant, isTheirs, inTransaction);
  }

  async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    await tx.webhookDelivery.deleteMany({ where: { tenant } });
    await tx.webhook.deleteMany({ where: { tenant } });
  }
}
