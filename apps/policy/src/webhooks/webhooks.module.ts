import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { Outbox } from './outbox';
import { WebhookDispatcher } from './webhook-dispatcher';
import { WebhookResources } from './webhook-resources';
import { WebhookSender } from './webhook-sender';
import { Webhooks } from './webhooks';
import { WebhooksController } from './webhooks.controller';

@Module({
  imports: [ChangesModule],
  controllers: [WebhooksController],
  providers: [Outbox, WebhookDispatcher, WebhookResources, WebhookSender, Webhooks],
  exports: [Outbox, WebhookDispatcher, WebhookResources, Webhooks],
})
export class WebhooksModule {}
