import { Controller, Get, Param, Post } from '@nestjs/common';
import {
  sinkSchema,
  sinkStatusSchema,
  deliveryTestSchema,
  type SinkStatus,
  type DeliveryTest,
} from '@toolgate/contracts';
import { CurrentAuthor, type RequestAuthor } from '../changes/current-author';
import { resourceRoutes } from '../changes/resources/resource-routes';
import { Allow } from '../platform/access/access';
import { Returns } from '../platform/http/returns';
import { Cursors } from './cursors';
import { SinkTests } from './sink-tests';
import { sinkKind, Sinks } from './sinks';

@Controller('admin/v1/tenants/:tenant/sinks')
export class SinksController extends resourceRoutes(sinkKind, sinkSchema) {
  constructor(
    sinks: Sinks,
    private readonly cursors: Cursors,
    private readonly tests: SinkTests,
  ) {
    super(sinks);
  }

  @Get(':name/status')
  @Allow('operator', 'auditor')
  @Returns(sinkStatusSchema, "Read a sink's lag and last error")
  status(@Param('tenant') tenant: string, @Param('name') name: string): Promise<SinkStatus> {
    return this.cursors.status(tenant, name);
  }

  @Post(':name/test')
  @Allow('operator')
  @Returns(deliveryTestSchema, 'Log a test event, and wait until the sink has it')
  test(@CurrentAuthor() author: RequestAuthor, @Param('name') name: string): Promise<DeliveryTest> {
    return this.tests.test(author, name);
  }
}
