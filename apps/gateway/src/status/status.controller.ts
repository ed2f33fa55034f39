import { Controller, Get, Header, Inject } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { Open } from '../http/route-config';
import { Traffic } from '../http/traffic';
import type { Services } from '../open-services';
import { SERVICES } from '../tokens';

@Controller()
export class StatusController {
  constructor(
    @Inject(SERVICES) private readonly services: Services,
    private readonly traffic: Traffic,
  ) {}

  @Get('healthz')
  @Open()
  alive(): object {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Open()
  ready(): object {
    if (this.traffic.draining) throw new ToolgateError('shutting_down', 'The gateway is stopping.');
    if (!this.services.ready())
      throw new ToolgateError('policy_unavailable', 'The policy app or Redis is unreachable.');
    return { status: 'ok' };
  }

  @Get('.well-known/jwks.json')
  @Header('cache-control', 'public, max-age=60')
  @Open()
  jwks(): Promise<object> {
    return this.services.tools.callMeta.jwks();
  }
}
