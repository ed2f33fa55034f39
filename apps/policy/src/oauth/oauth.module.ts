import { Global, Module } from '@nestjs/common';
import { OAuthCallbackController } from './oauth-callback.controller';
import { OAuthConsent } from './oauth-consent';
import { OAuthGrants } from './oauth-grants';
import { OAuthStore } from './oauth-store';
import { OAuthController } from './oauth.controller';

@Global()
@Module({
  controllers: [OAuthController, OAuthCallbackController],
  providers: [OAuthStore, OAuthGrants, OAuthConsent],
  exports: [OAuthGrants],
})
export class OAuthModule {}
