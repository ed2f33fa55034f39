export type { Catalog, CatalogTool } from './catalog';
export { Discovery, type DiscoveryOptions, type Freshness } from './discovery';
export { listingDigest } from './listing-digest';
