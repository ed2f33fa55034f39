import { targetKey, type Connections, type ItemListMethod, type Lister, type Target } from '@toolgate/mcp-transport';
import { LRUCache } from 'lru-cache';
import { buildCatalog } from './build-catalog';
import type { Catalog } from './catalog';
import { readPages, type Pages } from './read-pages';

const DEFAULT_TTL_MS = 600_000;
const MAX_ITEMS = 20_000;
const MAX_HINT_MS = 24 * 3_600_000;
/** How long a server without sessions is taken to have no instructions, before a listing asks again. */
const NO_INSTRUCTIONS_MS = 60_000;
/** The bytes that a cache entry takes beyond its tools' text. */
const ENTRY_BYTES = 4096;

export interface DiscoveryOptions {
  connections: Connections;
  /** For one server's whole list, handshake included. */
  timeoutMs: number;
  maxTools: number;
  /** The size of all cached lists, as JSON text; default 64 MiB. */
  maxCacheBytes?: number;
  /** Called for each listing that went to the server, and not for cache hits. */
  onListing?: (seconds: number, outcome: 'ok' | 'error') => void;
}

export interface Freshness {
  /** A list of another generation is never used. */
  generation: number;
  /** The operator's lifetime for the list. It replaces the server's hint and its announcements of change. */
  ttlSeconds: number | null;
  /** The oldest list that the request accepts. It can only shorten the lifetime. */
  maxAgeSeconds?: number;
}

interface Listed {
  catalog: Catalog;
  /** The digest of the text that the catalog was built from. */
  textDigest: string;
  /** When the listing began, by `performance.now`. */
  startedAt: number;
  /** The server's hint, or the default. */
  lifeMs: number;
  changed: () => boolean;
  bytes: number;
}

/** Tool lists, cached by tenant, URL, credentials, allowance and generation. Policy applies after it. */
export class Discovery {
  private readonly cache: LRUCache<string, Listed>;
  private readonly underWay = new Map<string, { startedAt: number; catalog: Promise<Catalog> }>();

  constructor(private readonly options: DiscoveryOptions) {
    this.cache = new LRUCache({
      maxSize: options.maxCacheBytes ?? 64 * 2 ** 20,
      sizeCalculation: ({ bytes }) => bytes + ENTRY_BYTES,
    });
  }

  /** Synchronous when cached. It is the same object for as long as the server lists the same tools. */
  list(target: Target, { generation, ttlSeconds, maxAgeSeconds = Infinity }: Freshness): Catalog | Promise<Catalog> {
    // A cached or shared list may echo secrets known only to the target that fetched it. This target must mask those
    // too.
    this.options.connections.recognise(target);
    const key = `${targetKey(target)}:${generation}`;
    const now = performance.now();
    const maxAgeMs = Math.min(ttlSeconds ?? Infinity, maxAgeSeconds) * 1000;
    const cached = this.cache.get(key);
    if (cached && now - cached.startedAt < maxAgeMs) {
      if (ttlSeconds !== null || (now - cached.startedAt < cached.lifeMs && !cached.changed())) return cached.catalog;
    }
    const shared = this.underWay.get(key);
    if (shared && now - shared.startedAt < maxAgeMs) return shared.catalog;

    const { connections, timeoutMs, onListing } = this.options;
    // Instructions come only with a handshake, which a server that is listed for every request is mostly spared.
    const notBefore = cached?.catalog.instructions === null ? now - NO_INSTRUCTIONS_MS : now;
    const catalog = connections
      .list(target, timeoutMs, (lister) => this.read(lister, key, now, ttlSeconds === null), notBefore)
      .finally(() => {
        if (this.underWay.get(key)?.catalog === catalog) this.underWay.delete(key);
      });
    const tell = (outcome: 'ok' | 'error') => (): void => onListing?.((performance.now() - now) / 1000, outcome);
    catalog.then(tell('ok'), tell('error'));
    this.underWay.set(key, { startedAt: now, catalog });
    return catalog;
  }

  /** A list of resources, templates or prompts. It is never cached. Null if the server has no such list. */
  listItems(target: Target, sessionKey: string | null, method: ItemListMethod): Promise<Pages | null> {
    const { connections, timeoutMs } = this.options;
    return connections.listItems(target, sessionKey, { method, timeoutMs }, (lister) =>
      readPages(lister, MAX_ITEMS, method),
    );
  }

  private async read(lister: Lister, key: string, startedAt: number, watch: boolean): Promise<Catalog> {
    const pages = await readPages(lister, this.options.maxTools);
    const lifeMs = Math.min(pages.hintMs ?? DEFAULT_TTL_MS, MAX_HINT_MS);
    if (watch && lifeMs > 0) await lister.watch(lifeMs);
    const known = this.cache.peek(key);
    // Reuse the catalog if the text is unchanged. A server that forbids caching is listed for every request, mostly
    // with the same answer.
    const { instructions } = lister;
    const same = known?.textDigest === pages.textDigest && (known.catalog.instructions?.text ?? null) === instructions;
    const built = same ? known.catalog : buildCatalog(pages, lister);
    const catalog = known?.catalog.digest === built.digest ? known.catalog : built;
    // A slow listing must not replace one that began after it.
    if (!known || known.startedAt <= startedAt) {
      const { textDigest } = pages;
      const bytes = pages.bytes + (instructions?.length ?? 0);
      this.cache.set(key, { catalog, textDigest, startedAt, lifeMs, changed: lister.changed, bytes });
    }
    return catalog;
  }
}
