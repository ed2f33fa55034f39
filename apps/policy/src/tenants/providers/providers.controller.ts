import { Controller } from '@nestjs/common';
import { providerSchema } from '@toolgate/contracts';
import { resourceRoutes } from '../../changes/resources/resource-routes';
import { providerKind, Providers } from './providers';

@Controller('admin/v1/tenants/:tenant/providers')
export class ProvidersController extends resourceRoutes(providerKind, providerSchema, { reviewed: true }) {
  constructor(providers: Providers) {
    super(providers, (tenant, name) => ({
      review: async ({ draft }) => ({ warnings: await providers.warnings(tenant, name, draft), forced: [] }),
    }));
  }
}
