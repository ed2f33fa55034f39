import { Module } from '@nestjs/common';
import { TenantsModule } from '../tenants/tenants.module';
import { ConsoleController } from './console.controller';
import { GatewayClient } from './gateway-client';
import { Playground } from './playground';
import { PlaygroundKeys } from './playground-keys';
import { PlaygroundController } from './playground.controller';

@Module({
  imports: [TenantsModule],
  controllers: [ConsoleController, PlaygroundController],
  providers: [GatewayClient, Playground, PlaygroundKeys],
})
export class ConsoleModule {}
