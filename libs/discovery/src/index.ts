export type { Catalog, CatalogInstructions, CatalogTool } from './catalog';
export { Discovery, type DiscoveryOptions, type Freshness } from './discovery';
export { listingDigest } from './listing-digest';
