import { Module } from '@nestjs/common';
import { RestoreModule } from '../runs/restore/restore.module';
import { CatalogModule } from '../sources/catalog/catalog.module';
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
