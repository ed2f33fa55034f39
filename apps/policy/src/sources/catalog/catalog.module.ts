import { Global, Module } from '@nestjs/common';
import { CatalogController } from './catalog.controller';
import { Catalogs } from './catalogs';
import { Listings } from './listings';
import { Reviews } from './reviews';
import { SourceLister } from './source-lister';
import { StdioReports } from './stdio-reports';

@Global()
@Module({
  controllers: [CatalogController],
  providers: [Catalogs, Listings, Reviews, SourceLister, StdioReports],
  exports: [Catalogs],
})
export class CatalogModule {}
