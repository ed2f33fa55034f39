import { Injectable } from '@nestjs/common';
import { invalidField, maskUrl, SECRET_MASK, webhookInputSchema, type WebhookInput } from '@toolgate/contracts';
import type { Change } from '../changes/config-changes';
import { keptUrl } from '../changes/resources/kept-secrets';
import { NamedResources, type ResourceKind } from '../changes/resources/named-resources';
import { ResourceSupport } from '../changes/resources/resource-support';

export type WebhookConfig = Required<WebhookInput>;

export const webhookKind: ResourceKind<WebhookInput, WebhookConfig> = {
  kind: 'webhook',
  nameField: 'name',
  schema: webhookInputSchema,
  sealedFields: ['url', 'secret'],
  keptFields: ['secret'],
  table: (tx) => tx.webhook,
  withStoredSecrets({ url: given, secret = SECRET_MASK, events }, previous) {
    const url = keptUrl('url', given, previous?.url);
    if (secret !== SECRET_MASK) return { url, secret, events };
    if (url !== previous?.url) throw invalidField('secret', 'is required for a new webhook, and again with a new URL');
    return { url, secret: previous.secret, events };
  },
  view: ({ url, events }) => ({ url: maskUrl(url), secret: SECRET_MASK, events }),
  addresses: ({ url }) => ({ url }),
};

@Injectable()
export class WebhookResources extends NamedResources<WebhookInput, WebhookConfig> {
  constructor(support: ResourceSupport) {
    super(webhookKind, support);
  }

  protected override async changed(
    { tx, tenant }: Change,
    name: string,
    _before: WebhookConfig | null,
    after: WebhookConfig | null,
  ): Promise<void> {
    if (!after) await tx.webhookDelivery.deleteMany({ where: { tenant, name } });
  }
}
