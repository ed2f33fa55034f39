import type { PolicyFeed } from '@toolgate/contracts';

export type CatalogReport = Parameters<PolicyFeed['reportCatalog']>[0];

/** Its `definition` is JSON text, with the source's secrets masked. */
export type ListedTool = CatalogReport['tools'][number];
