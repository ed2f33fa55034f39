import { Inject, Injectable } from '@nestjs/common';
import { newId, type DeliveryTest } from '@toolgate/contracts';
import { Egress, EgressError, retryAfterSeconds } from '@toolgate/egress';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database } from '../platform/database/database';
import { DeliveryStatuses } from './delivery-statuses';
import { eventBody } from './event-body';
import { Outbox, type Delivery } from './outbox';
import { WebhookResources, type WebhookConfig } from './webhook-resources';
import { signatureOf } from './webhook-secrets';

const TIMEOUT_MS = 15_000;
const GONE = 410;
/** Statuses by which a receiver says that it is overloaded, and how long it is then left alone if it names no time. */
const OVERLOADED = [429, 502, 504];
const OVERLOADED_PAUSE_SECONDS = 5;

interface Message {
  id: string;
  tenant: string;
  body: string;
}

interface Failure {
  problem: string;
  status?: number;
  /** How long the receiver is to get nothing. */
  pauseSeconds?: number;
}

/** Tries a delivery once, with the webhook's URL and secret and the tenant's `egress` as they are at that moment. */
@Injectable()
export class WebhookSender {
  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly webhooks: WebhookResources,
    private readonly statuses: DeliveryStatuses,
    private readonly egress: Egress,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async send(delivery: Delivery, signal: AbortSignal): Promise<void> {
    const { id, tenant, name } = delivery;
    const config = (await this.webhooks.find(this.database, tenant, name))?.config;
    if (!config?.enabled) return this.outbox.remove(delivery);
    const failure = await this.post({ id, tenant, body: this.outbox.bodyOf(delivery) }, config, signal);
    await this.statuses.note(delivery, failure?.problem ?? null);
    if (!failure) return this.outbox.remove(delivery);

    const facts = { tenant, webhook: name, id, problem: failure.problem };
    if (failure.status === GONE) {
      await this.webhooks.disableGone(tenant, name, config.url);
      this.logger.warn(facts, 'a webhook was switched off, since its receiver is gone');
    } else if (await this.outbox.retry(delivery, failure.pauseSeconds)) {
      this.logger.warn(facts, 'a webhook failed and will be tried again');
    } else this.logger.error(facts, 'a webhook failed for the last time');
  }

  /** Sends a test event once, even to a webhook that is off. If it arrives, what waits is tried again at once. */
  async test(tenant: string, name: string): Promise<DeliveryTest> {
    const { config } = await this.webhooks.require(this.database, tenant, name);
    const body = eventBody(tenant, 'webhook.test', JSON.stringify({ webhook: name }));
    const problem = (await this.post({ id: newId('msg'), tenant, body }, config))?.problem ?? null;
    await this.statuses.note({ tenant, name }, problem);
    if (problem === null) await this.outbox.makeDue(this.database, tenant, name);
    return { problem };
  }

  /** Resolves to what went wrong, or null. */
  private async post(
    { id, tenant, body }: Message,
    config: WebhookConfig,
    signal?: AbortSignal,
  ): Promise<Failure | null> {
    const { egress: entries } = await this.database.tenant.findUniqueOrThrow({
      where: { name: tenant },
      select: { egress: true },
    });
    const now = new Date();
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': signatureOf(config, id, now, body),
    };
    try {
      const response = await this.egress.request(
        { entries, setting: 'egress' },
        { url: config.url, method: 'POST', headers, body, signal, timeoutMs: TIMEOUT_MS, maxBytes: Infinity },
      );
      response.discard();
      const { status } = response;
      if (status >= 200 && status < 300) return null;
      const pauseSeconds = retryAfterSeconds(response) || (OVERLOADED.includes(status) ? OVERLOADED_PAUSE_SECONDS : 0);
      return { problem: `It answered ${status}.`, status, pauseSeconds };
    } catch (error) {
      if (error instanceof EgressError) return { problem: error.message };
      if (signal?.aborted) return { problem: 'The policy app was stopping.' };
      throw error;
    }
  }
}
