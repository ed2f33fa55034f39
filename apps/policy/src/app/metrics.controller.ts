import { Controller, Get, Inject, Res } from '@nestjs/common';
import { ApiOperation, ApiResponse } from '@nestjs/swagger';
import { sendMetrics, SETTINGS } from '@toolgate/server';
import { Metrics } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { Public } from '../platform/access/access';
import type { Settings } from '../platform/settings';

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
  scrape(@Res() reply: FastifyReply): Promise<void> {
    return sendMetrics(reply, this.metrics, this.settings);
  }
}
