import { Module } from '@nestjs/common';
import { ConsoleController } from './console.controller';
import { GatewayAddress } from './gateway-address';
import { Playground } from './playground';
import { PlaygroundController } from './playground.controller';

@Module({ controllers: [ConsoleController, PlaygroundController], providers: [GatewayAddress, Playground] })
export class ConsoleModule {}
