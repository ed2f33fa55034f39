import { Controller, Get, Inject, Res } from '@nestjs/common';
import { ApiOperation, ApiResponse } from '@nestjs/swagger';
import { requireMetricsToken, Metrics } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { Public } from '../platform/access/access';
import type { Settings } from '../platform/settings';
import { SETTINGS } from '../platform/tokens';

@Controller('metrics')
@Public()
export class MetricsController {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly metrics: Metrics,
  ) {}

  @Get()
  @ApiOperation({ summary: 'Prometheus metrics, for the metrics, admin or internal token' })
  @ApiResponse({ status: 200, description: 'Success', content: { 'text/plain': {} } })
  async scrape(@Res() reply: FastifyReply): Promise<void> {
    requireMetricsToken(reply.request.headers.authorization, this.settings);
    await reply.type(this.metrics.contentType).send(await this.metrics.text());
  }
}
