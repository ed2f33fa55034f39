import { Controller } from '@nestjs/common';
import { priceSchema } from '@toolgate/contracts';
import { resourceRoutes } from '../../changes/resources/resource-routes';
import { priceKind, Prices } from './prices';

@Controller('admin/v1/tenants/:tenant/prices')
export class PricesController extends resourceRoutes(priceKind, priceSchema) {
  constructor(prices: Prices) {
    super(prices);
  }
}
