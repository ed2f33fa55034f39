import { Module } from '@nestjs/common';
import { Keys } from './keys';
import { KeysController } from './keys.controller';

@Module({ controllers: [KeysController], providers: [Keys] })
export class KeysModule {}
