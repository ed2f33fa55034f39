import { Controller, Get, Inject, Res } from '@nestjs/common';
import { requireMetricsToken } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { Open } from '../http/route-config';
import type { Settings } from '../platform/settings';
import { SERVICES, SETTINGS } from '../platform/tokens';
import type { Services } from './open-services';

@Controller('metrics')
export class MetricsController {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(SERVICES) private readonly services: Services,
  ) {}

  @Get()
  @Open()
  async scrape(@Res() reply: FastifyReply): Promise<void> {
    requireMetricsToken(reply.request.headers.authorization, this.settings);
    const { metrics } = this.services.telemetry;
    await reply.type(metrics.contentType).send(await metrics.text());
  }
}
