import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { DeliveryStatuses } from './delivery-statuses';
import { Outbox } from './outbox';
import { WebhookDispatcher } from './webhook-dispatcher';
import { WebhookResources } from './webhook-resources';
import { WebhookSender } from './webhook-sender';
import { Webhooks } from './webhooks';
import { WebhooksController } from './webhooks.controller';

@Module({
  imports: [ChangesModule],
  controllers: [WebhooksController],
  providers: [DeliveryStatuses, Outbox, WebhookDispatcher, WebhookResources, WebhookSender, Webhooks],
  exports: [DeliveryStatuses, Outbox, WebhookDispatcher, WebhookResources, Webhooks],
})
export class WebhooksModule {}
