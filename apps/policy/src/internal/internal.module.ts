import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module';
import { RestoreModule } from '../restore/restore.module';
import { Feed } from './feed';
import { InternalController } from './internal.controller';
import { LocalPlane } from './local-plane';
import { LocalStorage } from './local-storage';

@Module({
  imports: [CatalogModule, RestoreModule],
  controllers: [InternalController],
  providers: [Feed, LocalPlane, LocalStorage],
})
export class InternalModule {}
