import { Controller } from '@nestjs/common';
import { sourceSchema } from '@toolgate/contracts';
import { resourceRoutes } from '../resources/resource-routes';
import { sourceKind } from './source-kind';
import { Sources } from './sources';

@Controller('admin/v1/tenants/:tenant/sources')
export class SourcesController extends resourceRoutes(sourceKind, sourceSchema) {
  constructor(sources: Sources) {
    super(sources);
  }
}
