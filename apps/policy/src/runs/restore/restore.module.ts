import { Module } from '@nestjs/common';
import { RestoreWatch } from './restore-watch';
import { Restores } from './restores';
import { RestoresController } from './restores.controller';

@Module({ controllers: [RestoresController], providers: [Restores, RestoreWatch], exports: [RestoreWatch] })
export class RestoreModule {}
