import { Controller, Get, Param, Query } from '@nestjs/common';
import { foundToolsSchema, toolQuerySchema, type FoundTools, type ToolQuery } from '@toolgate/contracts';
import { Allow } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { ToolSearch } from './tool-search';

@Controller('admin/v1/tenants/:tenant/tools')
export class ToolSearchController {
  constructor(private readonly tools: ToolSearch) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(foundToolsSchema, "Search the visible tools of all sources, as a model's search does")
  search(@Param('tenant') tenant: string, @Query({ schema: toolQuerySchema }) query: ToolQuery): Promise<FoundTools> {
    return this.tools.search(tenant, query);
  }
}
