import { Global, Module } from '@nestjs/common';
import { Sources } from './sources';
import { SourcesController } from './sources.controller';

@Global()
@Module({ controllers: [SourcesController], providers: [Sources], exports: [Sources] })
export class SourcesModule {}
