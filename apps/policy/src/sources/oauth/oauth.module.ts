import { Global, Module } from '@nestjs/common';
import { OAuthAttempts } from './oauth-attempts';
import { OAuthCallbackController } from './oauth-callback.controller';
import { OAuthConsent } from './oauth-consent';
import { OAuthGrants } from './oauth-grants';
import { OAuthIssuers } from './oauth-issuers';
import { OAuthStore } from './oauth-store';
import { OAuthController } from './oauth.controller';

@Global()
@Module({
  controllers: [OAuthController, OAuthCallbackController],
  providers: [OAuthStore, OAuthAttempts, OAuthIssuers, OAuthGrants, OAuthConsent],
  exports: [OAuthGrants],
})
export class OAuthModule {}
