import { Inject, Injectable } from '@nestjs/common';
import { Egress, EgressError } from '@toolgate/egress';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Webhook } from 'standardwebhooks';
import { Database } from '../platform/database/database';
import { Outbox, type Delivery } from './outbox';
import { WebhookResources, type WebhookConfig } from './webhook-resources';

const TIMEOUT_MS = 10_000;
/** What a Standard Webhooks library decodes. Any other secret is the key as it is written. */
const STANDARD_SECRET = /^(?:whsec_)?([A-Za-z\d+/]{2,}={0,2})$/;

/** Tries a delivery once, with the webhook's URL and secret and the tenant's `egress` as they are at that moment. */
@Injectable()
export class WebhookSender {
  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly webhooks: WebhookResources,
    private readonly egress: Egress,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async send(delivery: Delivery, signal: AbortSignal): Promise<void> {
    const { id, tenant, name } = delivery;
    const webhook = await this.webhooks.find(this.database, tenant, name);
    const problem = webhook && (await this.post(delivery, webhook.config, signal));
    if (problem === null) return this.outbox.remove(delivery);

    const facts = { tenant, webhook: name, id, problem };
    if (await this.outbox.retry(delivery)) this.logger.warn(facts, 'a webhook failed and will be tried again');
    else this.logger.error(facts, 'a webhook failed for the last time');
  }

  /** Resolves to what went wrong, or null. */
  private async post(delivery: Delivery, { url, secret }: WebhookConfig, signal: AbortSignal): Promise<string | null> {
    const { id, tenant } = delivery;
    const body = this.outbox.bodyOf(delivery);
    const { egress: entries } = await this.database.tenant.findUniqueOrThrow({
      where: { name: tenant },
      select: { egress: true },
    });
    const now = new Date();
    const encoded = STANDARD_SECRET.exec(secret)?.[1];
    const key = encoded ? Buffer.from(encoded, 'base64') : Buffer.from(secret);
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(new Uint8Array(key), { format: 'raw' }).sign(id, now, body),
    };
    try {
      const response = await this.egress.request(
        { entries, setting: 'egress' },
        { url, method: 'POST', headers, body, signal, timeoutMs: TIMEOUT_MS, maxBytes: Infinity },
      );
      response.discard();
      return response.status >= 200 && response.status < 300 ? null : `It answered ${response.status}.`;
    } catch (error) {
      if (error instanceof EgressError) return error.message;
      if (signal.aborted) return 'The policy app was stopping.';
      throw error;
    }
  }
}
