import { Controller, Get, Inject, Res } from '@nestjs/common';
import { sendMetrics } from '@toolgate/server';
import { Metrics } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { Open } from '../http/route-config';
import type { Settings } from '../platform/settings';
import { SETTINGS } from '../platform/tokens';

@Controller('metrics')
export class MetricsController {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly metrics: Metrics,
  ) {}

  @Get()
  @Open()
  scrape(@Res() reply: FastifyReply): Promise<void> {
    return sendMetrics(reply, this.metrics, this.settings);
  }
}
