import { Global, Module } from '@nestjs/common';
import { Providers } from './providers';
import { ProvidersController } from './providers.controller';

@Global()
@Module({ controllers: [ProvidersController], providers: [Providers], exports: [Providers] })
export class ProvidersModule {}
