import { Controller, Get, Param, Post } from '@nestjs/common';
import {
  deliveryStatusSchema,
  deliveryTestSchema,
  webhookSchema,
  type DeliveryStatus,
  type DeliveryTest,
} from '@toolgate/contracts';
import { resourceRoutes } from '../changes/resources/resource-routes';
import { Allow } from '../platform/access/access';
import { Returns } from '../platform/http/returns';
import { DeliveryStatuses } from './delivery-statuses';
import { webhookKind, WebhookResources } from './webhook-resources';
import { WebhookSender } from './webhook-sender';

@Controller('admin/v1/tenants/:tenant/webhooks')
export class WebhooksController extends resourceRoutes(webhookKind, webhookSchema) {
  constructor(
    private readonly webhooks: WebhookResources,
    private readonly statuses: DeliveryStatuses,
    private readonly sender: WebhookSender,
  ) {
    super(webhooks);
  }

  @Get(':name/status')
  @Allow('operator', 'auditor')
  @Returns(deliveryStatusSchema, 'Read what waits for a webhook, and its last error')
  async status(@Param('tenant') tenant: string, @Param('name') name: string): Promise<DeliveryStatus> {
    await this.webhooks.get(tenant, name);
    return this.statuses.read({ tenant, name });
  }

  @Post(':name/test')
  @Allow('operator')
  @Returns(deliveryTestSchema, 'Send a test event to a webhook')
  test(@Param('tenant') tenant: string, @Param('name') name: string): Promise<DeliveryTest> {
    return this.sender.test(tenant, name);
  }
}
