import { Injectable } from '@nestjs/common';
import { invalidField, SECRET_MASK, slackChannelInputSchema, type SlackChannelInput } from '@toolgate/contracts';
import type { Change } from '../changes/config-changes';
import { NamedResources, type ResourceKind } from '../changes/resources/named-resources';
import { ResourceSupport } from '../changes/resources/resource-support';
import { DeliveryStatuses } from '../webhooks/delivery-statuses';
import { SLACK_PREFIX, SlackOutbox } from './slack-outbox';

export type SlackConfig = Required<SlackChannelInput>;

export const slackChannelKind: ResourceKind<SlackChannelInput, SlackConfig> = {
  kind: 'slack_channel',
  nameField: 'name',
  schema: slackChannelInputSchema,
  // Whoever sets the signing secret and `users` can cast any member's vote.
  adminOnly: true,
  sealedFields: ['bot_token', 'signing_secret'],
  keptFields: ['bot_token', 'signing_secret'],
  table: (tx) => tx.slackChannel,
  withStoredSecrets(input, previous) {
    const { bot_token: token = SECRET_MASK, signing_secret: secret = SECRET_MASK, api_url } = input;
    const keptToken = api_url === previous?.api_url ? previous.bot_token : undefined;
    const bot_token = token === SECRET_MASK ? keptToken : token;
    const signing_secret = secret === SECRET_MASK ? previous?.signing_secret : secret;
    if (!bot_token) throw invalidField('bot_token', 'is required for a new channel, and again with a new api_url');
    if (!signing_secret) throw invalidField('signing_secret', 'is required for a new channel');
    return { ...input, bot_token, signing_secret };
  },
  view: (config) => ({ ...config, bot_token: SECRET_MASK, signing_secret: SECRET_MASK }),
  addresses: ({ api_url }) => ({ api_url }),
};

@Injectable()
export class SlackChannels extends NamedResources<SlackChannelInput, SlackConfig> {
  constructor(
    support: ResourceSupport,
    private readonly outbox: SlackOutbox,
    private readonly statuses: DeliveryStatuses,
  ) {
    super(slackChannelKind, support);
  }

  protected override async changed(
    { tx, tenant }: Change,
    name: string,
    before: SlackConfig | null,
    after: SlackConfig | null,
  ): Promise<void> {
    if (before?.channel_id !== after?.channel_id) await this.statuses.forget(tx, { tenant, name: SLACK_PREFIX + name });
    if (!after) await this.outbox.dropChannel(tx, tenant, name);
  }
}
