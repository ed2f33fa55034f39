import { Module } from '@nestjs/common';
import { IssuersModule } from '../issuers/issuers.module';
import { IssuerClients } from './issuer-clients';
import { UserSignIn } from './user-sign-in';

@Module({ imports: [IssuersModule], providers: [IssuerClients, UserSignIn], exports: [IssuerClients, UserSignIn] })
export class UserSignInModule {}
