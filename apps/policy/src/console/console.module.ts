import { Module } from '@nestjs/common';
import { ConsoleController } from './console.controller';
import { Playground } from './playground';
import { PlaygroundController } from './playground.controller';

@Module({ controllers: [ConsoleController, PlaygroundController], providers: [Playground] })
export class ConsoleModule {}
