import { Controller, Get, Param, Post } from '@nestjs/common';
import {
  deliveryStatusSchema,
  deliveryTestSchema,
  slackChannelSchema,
  type DeliveryStatus,
  type DeliveryTest,
} from '@toolgate/contracts';
import { resourceRoutes } from '../changes/resources/resource-routes';
import { Allow } from '../platform/access/access';
import { Database } from '../platform/database/database';
import { Returns } from '../platform/http/returns';
import { DeliveryStatuses } from '../webhooks/delivery-statuses';
import { noteMessage } from './approval-message';
import { SlackApi } from './slack-api';
import { slackChannelKind, SlackChannels } from './slack-channels';
import { SLACK_PREFIX } from './slack-outbox';

@Controller('admin/v1/tenants/:tenant/slack-channels')
export class SlackChannelsController extends resourceRoutes(slackChannelKind, slackChannelSchema) {
  constructor(
    private readonly channels: SlackChannels,
    private readonly database: Database,
    private readonly api: SlackApi,
    private readonly statuses: DeliveryStatuses,
  ) {
    super(channels);
  }

  @Get(':name/status')
  @Allow('operator', 'auditor')
  @Returns(deliveryStatusSchema, 'Read what waits for a Slack channel, and its last error')
  async status(@Param('tenant') tenant: string, @Param('name') name: string): Promise<DeliveryStatus> {
    await this.channels.get(tenant, name);
    return this.statuses.read({ tenant, name: SLACK_PREFIX + name });
  }

  @Post(':name/test')
  @Allow('admin')
  @Returns(deliveryTestSchema, 'Post a test message to a Slack channel')
  async test(@Param('tenant') tenant: string, @Param('name') name: string): Promise<DeliveryTest> {
    const { config } = await this.channels.require(this.database, tenant, name);
    const message = noteMessage(`This is a test. Held calls of the tenant '${tenant}' will be posted here.`);
    const body = { channel: config.channel_id, ...message };
    const { problem } = await this.api.call({ tenant, config }, 'chat.postMessage', body);
    await this.statuses.note({ tenant, name: SLACK_PREFIX + name }, problem);
    return { problem };
  }
}
