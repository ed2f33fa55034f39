import { Module } from '@nestjs/common';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { Authenticator } from './authenticator';
import { IssuerKeys } from './issuer-keys/issuer-keys';
import { KeyUses } from './key-uses';
import { UserTokens } from './user-tokens';

@Module({
  imports: [PolicyLinkModule],
  providers: [Authenticator, IssuerKeys, KeyUses, UserTokens],
  exports: [Authenticator, UserTokens],
})
export class AuthModule {}
