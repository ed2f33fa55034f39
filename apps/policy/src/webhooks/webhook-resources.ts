import { Injectable } from '@nestjs/common';
import { invalidField, maskUrl, SECRET_MASK, webhookInputSchema, type WebhookInput } from '@toolgate/contracts';
import type { Change } from '../changes/config-changes';
import { keptUrl } from '../changes/resources/kept-secrets';
import { NamedResources, type ResourceKind } from '../changes/resources/named-resources';
import { ResourceSupport } from '../changes/resources/resource-support';
import { DeliveryStatuses } from './delivery-statuses';
import { Outbox } from './outbox';
import { secretsAfter, type WebhookSecrets } from './webhook-secrets';

export type WebhookConfig = Required<WebhookInput> & WebhookSecrets;

export const webhookKind: ResourceKind<WebhookInput, WebhookConfig> = {
  kind: 'webhook',
  nameField: 'name',
  schema: webhookInputSchema,
  sealedFields: ['url', 'secret', 'previous_secret'],
  keptFields: ['secret'],
  addedFields: { enabled: true, previous_secret: null },
  table: (tx) => tx.webhook,
  withStoredSecrets({ url: givenUrl, secret: givenSecret = SECRET_MASK, events, enabled }, previous) {
    const url = keptUrl('url', givenUrl, previous?.url);
    const atThisUrl = url === previous?.url ? previous : null;
    const secret = givenSecret === SECRET_MASK ? atThisUrl?.secret : givenSecret;
    if (secret === undefined) throw invalidField('secret', 'is required for a new webhook, and again with a new URL');
    if (events.length === 0 && previous?.events.length !== 0) {
      throw invalidField('events', 'must name at least one event. To send none, set `enabled` to false');
    }
    return { url, ...secretsAfter(secret, atThisUrl), events, enabled };
  },
  view: ({ url, events, enabled }) => ({ url: maskUrl(url), secret: SECRET_MASK, events, enabled }),
  addresses: ({ url }) => ({ url }),
};

@Injectable()
export class WebhookResources extends NamedResources<WebhookInput, WebhookConfig> {
  constructor(
    support: ResourceSupport,
    private readonly outbox: Outbox,
    private readonly statuses: DeliveryStatuses,
  ) {
    super(webhookKind, support);
  }

  /** Switches a webhook off after a 410 from `url`, unless it has been given another URL meanwhile. */
  disableGone(tenant: string, name: string, url: string): Promise<void> {
    return this.support.changes.apply({ tenant, member: '(receiver answered 410)' }, async (change) => {
      const stored = await this.find(change.tx, tenant, name);
      if (stored?.config.url === url) await this.write(change, name, { ...stored.config, enabled: false }, stored);
    });
  }

  protected override async changed(
    { tx, tenant }: Change,
    name: string,
    before: WebhookConfig | null,
    after: WebhookConfig | null,
  ): Promise<void> {
    if (before?.url !== after?.url) await this.statuses.forget(tx, { tenant, name });
    // An edit may have mended what made the deliveries fail.
    if (after?.enabled) await this.outbox.makeDue(tx, tenant, name);
    else await tx.webhookDelivery.deleteMany({ where: { tenant, name } });
  }
}
