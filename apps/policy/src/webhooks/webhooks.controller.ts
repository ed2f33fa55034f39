import { Controller } from '@nestjs/common';
import { webhookSchema } from '@toolgate/contracts';
import { resourceRoutes } from '../changes/resources/resource-routes';
import { webhookKind, WebhookResources } from './webhook-resources';

@Controller('admin/v1/tenants/:tenant/webhooks')
export class WebhooksController extends resourceRoutes(webhookKind, webhookSchema) {
  constructor(webhooks: WebhookResources) {
    super(webhooks);
  }
}
