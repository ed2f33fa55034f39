import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { Admission } from './admission';
import { BrowserPages } from './browser/browser-pages';
import { KeylessWork } from './browser/keyless-work';
import { PublicUrl } from './browser/public-url';
import { OpenRequests } from './open-requests';
import { Relay } from './relay';
import { RequestObserver } from './request-observer';
import { SignInChallenge } from './sign-in-challenge';

@Module({
  imports: [PolicyLinkModule, AuthModule],
  providers: [Admission, BrowserPages, KeylessWork, OpenRequests, PublicUrl, Relay, RequestObserver, SignInChallenge],
  exports: [Admission, BrowserPages, KeylessWork, OpenRequests, PublicUrl, Relay],
})
export class HttpModule {}
