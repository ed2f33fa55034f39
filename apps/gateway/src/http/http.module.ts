import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { Admission } from './admission';
import { OpenRequests } from './open-requests';
import { Relay } from './relay';
import { RequestObserver } from './request-observer';

@Module({
  imports: [PolicyLinkModule, AuthModule],
  providers: [Admission, OpenRequests, Relay, RequestObserver],
  exports: [Admission, OpenRequests, Relay],
})
export class HttpModule {}
