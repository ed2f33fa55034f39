import { Module } from '@nestjs/common';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { Authenticator } from './authenticator';

@Module({ imports: [PolicyLinkModule], providers: [Authenticator], exports: [Authenticator] })
export class AuthModule {}
