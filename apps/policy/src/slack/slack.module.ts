import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { RunsModule } from '../runs/runs.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { SlackActionsController } from './slack-actions.controller';
import { SlackApi } from './slack-api';
import { SlackChannels } from './slack-channels';
import { SlackChannelsController } from './slack-channels.controller';
import { SlackOutbox } from './slack-outbox';
import { SlackSender } from './slack-sender';
import { SlackVotes } from './slack-votes';

@Module({
  imports: [ChangesModule, WebhooksModule, RunsModule],
  controllers: [SlackActionsController, SlackChannelsController],
  providers: [SlackApi, SlackChannels, SlackOutbox, SlackSender, SlackVotes],
  exports: [SlackChannels],
})
export class SlackModule {}
