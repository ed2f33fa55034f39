import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module';
import { Feed } from './feed';
import { InternalController } from './internal.controller';
import { LocalPlane } from './local-plane';

@Module({ imports: [CatalogModule], controllers: [InternalController], providers: [Feed, LocalPlane] })
export class InternalModule {}
