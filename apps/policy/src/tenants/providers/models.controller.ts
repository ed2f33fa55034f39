import { Controller, Get, Param } from '@nestjs/common';
import { tenantModelsSchema, type TenantModels } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { ResourceSupport } from '../../changes/resources/resource-support';
import { Allow } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { inRoutingOrder } from './provider-warnings';
import { Providers } from './providers';

@Controller('admin/v1/tenants/:tenant/models')
export class ModelsController {
  constructor(
    private readonly providers: Providers,
    private readonly support: ResourceSupport,
    private readonly egress: Egress,
  ) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(tenantModelsSchema, "List the models that a tenant's providers have")
  async list(@Param('tenant') tenant: string): Promise<TenantModels> {
    const { servedModels } = await import('./served-models');
    const stored = await this.providers.all(this.support.database, tenant);
    const providers = inRoutingOrder(stored.map(({ name, config }) => ({ name, ...config })));
    return servedModels(providers, this.egress, await this.support.egressOf(tenant));
  }
}
