import { Controller, Get, Param } from '@nestjs/common';
import { toolChangesSchema, type ToolChanges } from '@toolgate/contracts';
import { Allow } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { DefinitionReviews } from './definition-reviews';

@Controller('admin/v1/tenants/:tenant/tool-changes')
export class ToolChangesController {
  constructor(private readonly reviews: DefinitionReviews) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(toolChangesSchema, "Count each source's definitions that nobody has accepted")
  counts(@Param('tenant') tenant: string): Promise<ToolChanges> {
    return this.reviews.counts(tenant);
  }
}
