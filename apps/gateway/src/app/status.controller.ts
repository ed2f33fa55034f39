import { Controller, Get, Header, Inject, type OnModuleDestroy } from '@nestjs/common';
import { diskFullError, ToolgateError } from '@toolgate/contracts';
import { OpenRequests } from '../http/open-requests';
import { Open } from '../http/route-config';
import { SERVICES } from '../platform/tokens';
import { StorageStatus } from '../policy-link/client/storage-status';
import type { Services } from './open-services';

@Controller()
export class StatusController implements OnModuleDestroy {
  private readonly storage: StorageStatus;

  constructor(
    @Inject(SERVICES) private readonly services: Services,
    private readonly traffic: OpenRequests,
  ) {
    this.storage = new StorageStatus(services.plane.storage);
  }

  onModuleDestroy(): void {
    this.storage.close();
  }

  @Get('healthz')
  @Open()
  alive(): object {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Open()
  async ready(): Promise<object> {
    if (this.traffic.draining) throw new ToolgateError('shutting_down', 'The gateway is stopping.');
    if (await this.storage.isDiskFull()) throw diskFullError('policy_unavailable');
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
