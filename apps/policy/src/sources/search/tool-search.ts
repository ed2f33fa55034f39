import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ruleListSchema, ToolgateError, type FoundTool, type FoundTools, type ToolQuery } from '@toolgate/contracts';
import { searchByWords, type Collection } from '@toolgate/tool-search';
import { LRUCache } from 'lru-cache';
import { Database } from '../../platform/database/database';
import { SecretBox } from '../../platform/secrets/secret-box';
import { Catalogs } from '../catalog/catalogs';
import { sourcePolicy } from '../open-source';
import { PIN_ROWS } from '../tool-memory';
import { indexTools, visibleCollection, type IndexedTools } from './searched-source';

/** How long a listing is good for, as on a gateway, and how long a failed one is not tried again. */
const LISTED_MS = 600_000;
const FAILED_MS = 30_000;
/** How long a search waits for a source whose earlier tools are known. */
const BRIEF_WAIT_MS = 2000;
const LISTINGS_AT_ONCE = 8;
const MAX_TENANTS = 16;

/** What decides whether a search may reuse the work of an earlier one. */
interface SourceState {
  readonly name: string;
  readonly revision: number;
  readonly generation: number;
  readonly listing: string | null;
  readonly tenant_revision: number;
}

interface Asked {
  readonly version: string;
  readonly answered: Promise<void>;
  /** By `performance.now`. */
  until: number;
  failure?: string;
}

interface TenantSearch {
  /** These two are by label. */
  asked: Map<string, Asked>;
  indexed: Map<string, IndexedTools & { fingerprints: string }>;
  visible?: { readonly version: string; readonly collections: Promise<Collection<FoundTool>[]> };
}

/** A model's search over the tools that a tenant's sources are known to list. A warm one makes one small query. */
@Injectable()
export class ToolSearch {
  private readonly tenants = new LRUCache<string, TenantSearch>({
    max: MAX_TENANTS,
    ttl: LISTED_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    memoMethod: () => ({ asked: new Map(), indexed: new Map() }),
  });

  constructor(
    private readonly database: Database,
    private readonly secretBox: SecretBox,
    private readonly catalogs: Catalogs,
  ) {}

  async search(tenant: string, { query, limit }: ToolQuery): Promise<FoundTools> {
    const kept = this.tenants.memo(tenant);
    let states = await this.states(tenant);
    if (await this.listDue(tenant, states, kept)) {
      states = await this.states(tenant);
      kept.visible = undefined;
    }
    const version = JSON.stringify(states);
    if (kept.visible?.version !== version) kept.visible = { version, collections: this.collections(tenant, kept) };
    const collections = await kept.visible.collections.catch((error: unknown) => {
      kept.visible = undefined;
      throw error;
    });
    const warnings = states.flatMap(({ name }) => {
      const failure = kept.asked.get(name)?.failure;
      return failure ? `Only the tools that '${name}' was last seen to have were searched: ${failure}` : [];
    });
    return { data: searchByWords(query, collections, limit), warnings };
  }

  private states(tenant: string): Promise<SourceState[]> {
    return this.database.$queryRaw<SourceState[]>`
      SELECT s.name, s.revision, s.generation, s.listing, t.revision AS tenant_revision
      FROM sources s JOIN tenants t ON t.name = s.tenant WHERE s.tenant = ${tenant} ORDER BY s.name`;
  }

  /** Lists each source that has changed or was not asked lately. False if there is none. */
  private async listDue(tenant: string, states: readonly SourceState[], kept: TenantSearch): Promise<boolean> {
    const lanes: Promise<void>[] = [];
    const waits: Promise<unknown>[] = [];
    const earlier = kept.asked;
    kept.asked = new Map();
    for (const { name, revision, generation, listing } of states) {
      const version = `${revision} ${generation}`;
      let asked = earlier.get(name);
      const isDue = asked?.version !== version || performance.now() > asked.until;
      if (!asked || isDue) {
        asked = this.ask(tenant, name, version, lanes.length < LISTINGS_AT_ONCE ? undefined : lanes.shift());
        lanes.push(asked.answered);
      }
      kept.asked.set(name, asked);
      if (listing === null && asked.until === Infinity) waits.push(asked.answered);
      else if (isDue) waits.push(Promise.race([asked.answered, sleep(BRIEF_WAIT_MS, null, { ref: false })]));
    }
    await Promise.all(waits);
    return waits.length > 0;
  }

  /** A listing is remembered as any other. */
  private ask(tenant: string, label: string, version: string, after: Promise<void> | undefined): Asked {
    const end = (failure: string | undefined): void => {
      asked.failure = failure;
      asked.until = performance.now() + (failure ? FAILED_MS : LISTED_MS);
    };
    const answered = Promise.resolve(after)
      .then(() => this.catalogs.check(tenant, label))
      .then(
        ({ ok, message }) => end(ok ? undefined : message),
        (error: unknown) => end(error instanceof ToolgateError ? error.message : 'It could not be listed.'),
      );
    const asked: Asked = { version, answered, until: Infinity };
    return asked;
  }

  private async collections(tenant: string, kept: TenantSearch): Promise<Collection<FoundTool>[]> {
    const include = { ...PIN_ROWS, owner: true };
    const rows = await this.database.source.findMany({ where: { tenant }, include, orderBy: { name: 'asc' } });
    const rules = ruleListSchema.parse(rows[0]?.owner.rules ?? []);
    const indexed: TenantSearch['indexed'] = new Map();
    const collections: Collection<FoundTool>[] = [];
    for (const row of rows) {
      const fingerprints = row.pins.flatMap((pin) => (pin.listed || pin.personal ? pin.fingerprint : [])).join();
      let tools = kept.indexed.get(row.name);
      if (tools?.fingerprints !== fingerprints) {
        const where = { tenant, source: row.name, OR: [{ listed: true }, { personal: true }] };
        const pins = await this.database.pin.findMany({ where, orderBy: { seen_at: 'asc' } });
        tools = { fingerprints, ...(await indexTools(pins)) };
      }
      indexed.set(row.name, tools);
      collections.push(visibleCollection(tools, sourcePolicy(this.secretBox, row), rules));
    }
    kept.indexed = indexed;
    return collections;
  }
}
