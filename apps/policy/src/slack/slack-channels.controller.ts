import { Controller, Param, Post } from '@nestjs/common';
import { slackChannelSchema, slackTestSchema, type SlackTest } from '@toolgate/contracts';
import { resourceRoutes } from '../changes/resources/resource-routes';
import { Allow } from '../platform/access/access';
import { Database } from '../platform/database/database';
import { Returns } from '../platform/http/returns';
import { noteMessage } from './approval-message';
import { SlackApi } from './slack-api';
import { slackChannelKind, SlackChannels } from './slack-channels';

@Controller('admin/v1/tenants/:tenant/slack-channels')
export class SlackChannelsController extends resourceRoutes(slackChannelKind, slackChannelSchema) {
  constructor(
    private readonly channels: SlackChannels,
    private readonly database: Database,
    private readonly api: SlackApi,
  ) {
    super(channels);
  }

  @Post(':name/test')
  @Allow('admin')
  @Returns(slackTestSchema, 'Post a test message to a Slack channel')
  async test(@Param('tenant') tenant: string, @Param('name') name: string): Promise<SlackTest> {
    const { config } = await this.channels.require(this.database, tenant, name);
    const message = noteMessage(`This is a test. Held calls of the tenant '${tenant}' will be posted here.`);
    const body = { channel: config.channel_id, ...message };
    return { problem: (await this.api.call({ tenant, config }, 'chat.postMessage', body)).problem };
  }
}
