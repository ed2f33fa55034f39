import { Global, Module } from '@nestjs/common';
import { CatalogController } from './catalog.controller';
import { Catalogs } from './catalogs';
import { Pins } from './pins';
import { SourceLister } from './source-lister';
import { StdioReports } from './stdio-reports';

@Global()
@Module({
  controllers: [CatalogController],
  providers: [Catalogs, Pins, SourceLister, StdioReports],
  exports: [Catalogs],
})
export class CatalogModule {}
