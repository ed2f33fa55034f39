import type { PolicyFeed } from '@toolgate/contracts';
import type { Catalog, CatalogTool, Freshness } from '@toolgate/discovery';
import { LRUCache } from 'lru-cache';
import { mapTools } from './map-tools';

const DEFAULT_TTL_SECONDS = 600;
/** How long the tools of a document that could not be read again are used, before the next try. */
const RETRY_MS = 30_000;
/** Of all cached definitions, as JSON text. */
const MAX_CACHE_BYTES = 64 * 2 ** 20;
const ENTRY_BYTES = 4096;

export interface ApiSource {
  tenant: string;
  label: string;
  /** Given each new tool once, before any request sees it. */
  prepare(tool: CatalogTool): void;
}

interface Entry {
  catalog: Catalog;
  bytes: number;
  /** When its reading began, and until when it is used although that is too long ago. Both by `performance.now`. */
  startedAt: number;
  retryAt: number;
}

/** A gateway's cache of the tools of OpenAPI sources. A document is the same for all users, so they share one catalog. */
export class ApiCatalogs {
  private readonly cache = new LRUCache<string, Entry>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: ({ bytes }) => bytes + ENTRY_BYTES,
  });
  private readonly underWay = new Map<string, Promise<Catalog>>();

  constructor(private readonly feed: Pick<PolicyFeed, 'apiTools'>) {}

  /** Synchronous when cached. */
  list(source: ApiSource, { generation, ttlSeconds, maxAgeSeconds }: Freshness): Catalog | Promise<Catalog> {
    const key = `${source.tenant}/${source.label}/${generation}`;
    const now = performance.now();
    const known = this.cache.get(key);
    const isWithin = (seconds: number): boolean => known !== undefined && now - known.startedAt < seconds * 1000;
    // Nobody has asked for a newer list, so a document whose host is down does not take its API with it.
    const mayBeStale = known !== undefined && ttlSeconds === null && isWithin(maxAgeSeconds ?? Infinity);
    const isFresh = isWithin(Math.min(ttlSeconds ?? DEFAULT_TTL_SECONDS, maxAgeSeconds ?? Infinity));
    if (known && (isFresh || (mayBeStale && now < known.retryAt))) return known.catalog;

    const reading = this.underWay.get(key) ?? this.read(key, source, known).finally(() => this.underWay.delete(key));
    this.underWay.set(key, reading);
    if (!mayBeStale) return reading;
    return reading.catch(() => {
      known.retryAt = performance.now() + RETRY_MS;
      return known.catalog;
    });
  }

  private async read(key: string, source: ApiSource, known: Entry | undefined): Promise<Catalog> {
    const { tenant, label } = source;
    const startedAt = performance.now();
    const listed = await this.feed.apiTools({ tenant, label, known: known?.catalog.digest ?? null });
    let { catalog, bytes } = (known ?? {}) as Entry;
    if (listed) {
      const tools = await mapTools(listed, (tool) => {
        source.prepare(tool);
        return tool;
      });
      // What was left out is for the operator to read, and would be noise in every request.
      catalog = { instructions: null, tools, warnings: [], digest: listed.digest };
      bytes = listed.tools.reduce((sum, { definition }) => sum + definition.length, 0);
    }
    this.cache.set(key, { catalog, bytes, startedAt, retryAt: 0 });
    return catalog;
  }
}
