import { Controller } from '@nestjs/common';
import { sourceSchema } from '@toolgate/contracts';
import { resourceRoutes } from '../changes/resources/resource-routes';
import { requireRedactFits } from './require-redact-fits';
import { sourceKind } from './source-kind';
import { Sources } from './sources';
import { ToolNames } from './tool-names/tool-names';

@Controller('admin/v1/tenants/:tenant/sources')
export class SourcesController extends resourceRoutes(sourceKind, sourceSchema, { reviewed: true }) {
  constructor(sources: Sources, toolNames: ToolNames) {
    super(sources, (tenant, label, force) => ({
      checkInput: (tx, input, stored) => requireRedactFits(tx, tenant, label, input, stored),
      review: (versions) => toolNames.reviewSource(tenant, label, versions, force),
    }));
  }
}
