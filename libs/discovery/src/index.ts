export type { Catalog, CatalogTool } from './catalog';
