import { Module } from '@nestjs/common';
import { Egress } from '@toolgate/egress';
import { ModelGateway } from '@toolgate/providers';
import { AuthModule } from '../auth/auth.module';
import { RunObserver } from '../platform/run-observer';
import type { Settings } from '../platform/settings';
import { SETTINGS } from '../platform/tokens';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { SpendingLedger } from '../policy-link/spending/spending-ledger';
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
  providers: [
    { provide: ModelGateway, inject: [SETTINGS, Egress, SpendingLedger, RunObserver], useFactory: createModelGateway },
    Admission,
    BrowserPages,
    KeylessWork,
    OpenRequests,
    PublicUrl,
    Relay,
    RequestObserver,
    SignInChallenge,
  ],
  exports: [Admission, BrowserPages, KeylessWork, ModelGateway, OpenRequests, PublicUrl, Relay],
})
export class HttpModule {}

function createModelGateway(
  settings: Settings,
  egress: Egress,
  ledger: SpendingLedger,
  observer: RunObserver,
): ModelGateway {
  return new ModelGateway({
    egress,
    ledger,
    observer,
    timeoutMs: settings.TOOLGATE_MODEL_TIMEOUT_SECONDS * 1000,
    maxResponseBytes: settings.TOOLGATE_MAX_MODEL_BYTES,
    retries: settings.TOOLGATE_MODEL_ATTEMPTS - 1,
  });
}
