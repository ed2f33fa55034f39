import { Controller, Get, Header, Inject } from '@nestjs/common';
import { diskFullError, ToolgateError } from '@toolgate/contracts';
import { CallMeta } from '@toolgate/tool-call';
import { OpenRequests } from '../http/open-requests';
import { Open } from '../http/route-config';
import { StorageStatus } from '../policy-link/client/storage-status';
import { POLICY_LINK, type PolicyLink } from '../policy-link/policy-link';
import { Snapshots } from '../policy-link/snapshots/snapshots';

@Controller()
export class StatusController {
  constructor(
    @Inject(POLICY_LINK) private readonly link: PolicyLink,
    private readonly snapshots: Snapshots,
    private readonly storage: StorageStatus,
    private readonly requests: OpenRequests,
    private readonly callMeta: CallMeta,
  ) {}

  @Get('healthz')
  @Open()
  alive(): object {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Open()
  async ready(): Promise<object> {
    if (this.requests.draining) throw new ToolgateError('shutting_down', 'The gateway is stopping.');
    if (await this.storage.isDiskFull()) throw diskFullError('policy_unavailable');
    if (!this.snapshots.ready() || !(await this.link.ready())) {
      throw new ToolgateError('policy_unavailable', 'The policy app is unreachable, or Redis takes no writes.');
    }
    return { status: 'ok' };
  }

  @Get('.well-known/jwks.json')
  @Header('cache-control', 'public, max-age=60')
  @Open()
  jwks(): Promise<object> {
    return this.callMeta.jwks();
  }
}
