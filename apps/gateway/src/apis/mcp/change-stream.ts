import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoize, ToolgateError } from '@toolgate/contracts';
import { allowedItems, exposesItems, type ItemKind } from '@toolgate/decision';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { Announcement, ListKind } from '@toolgate/mcp-transport';
import type { SourcesWatch } from '@toolgate/tool-call';
import type { HttpExchange } from '../../http/http-exchange';
import type { Address } from './item-addresses';
import type { ToolRequest } from './tool-request';

/** How often the policy in memory is looked at. */
const POLL_MS = 500;
/** The least time between two rounds of notices, so that a server which floods us costs little. */
const ROUND_MS = 100;
/** How often sources are loaded again, for the changes that nobody announces. */
const RELOAD_MS = 300_000;
/** The same, while a source is down or waits for the user to connect it. */
const RETRY_MS = 15_000;
/** After this many listings in a row that showed no change, each waits. A listing makes some servers announce one. */
const MAX_IDLE_LISTINGS = 10;
const IDLE_LISTING_PAUSE_MS = 10_000;
const MAX_PENDING_UPDATES = 1000;
const KINDS = { prompts: 'prompt', resources: 'resource' } as const;

const digestOf = (value: unknown): string => hash('sha256', stringifyJson(value));
/** A listed tool is the same object for every client. */
const toolDigest = memoize((tool: JsonObject) => digestOf(tool));

/** A resource that a client has subscribed to. `uri` is what the client called it. */
export interface Subscription extends Pick<Address, 'label' | 'own'> {
  readonly uri: string;
}

export interface Wishes {
  readonly lists: readonly ListKind[];
  subscriptions(): Promise<readonly Subscription[]>;
}

/**
 * Tells one client of changes to its lists and its resources. It hears of them from the policy and from the servers
 * themselves, so it does not matter which replica saw the cause.
 */
export class ChangeStream {
  private watch: SourcesWatch | undefined;
  private wished: readonly Subscription[] = [];
  /** Those of `wished` that policy shows. */
  private subscriptions: readonly Subscription[] = [];
  private loading: Promise<void> = Promise.resolve();
  private reloadAt = 0;
  private ended = false;
  /** By list, a digest of what the client was last told of. */
  private readonly digests = new Map<ListKind, string>();
  private readonly changedLists = new Set<ListKind>();
  private readonly updatedUris = new Set<string>();
  /** An announcement calls for two, since the first may join a listing that began before the change. */
  private listingsDue = 0;
  private idleListings = 0;
  private listedAt = 0;
  private wake = (): void => undefined;

  constructor(
    private readonly request: ToolRequest,
    private readonly exchange: HttpExchange,
    private readonly wishes: Wishes,
  ) {}

  /** Resolves once the servers are listened to under the present policy and subscriptions. */
  reload({ policyOnly = false } = {}): Promise<void> {
    return (this.loading = this.loading.catch(() => undefined).then(() => this.load(policyOnly)));
  }

  /** For a change of subscriptions on another replica. */
  reloadSoon(): void {
    this.reloadAt = 0;
    this.wake();
  }

  /** Sends notices until the client leaves or the gateway stops. Throws once the caller is no longer let in. */
  async run(send: (method: string, params?: JsonObject) => void | Promise<void>): Promise<void> {
    const { request, changedLists, updatedUris } = this;
    while (this.exchange.mayWaitUntil(Infinity) > 0) {
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      const { snapshot } = await request.principal.policy();
      const isDue = performance.now() > this.reloadAt;
      if (isDue || snapshot !== request.policy.snapshot) await this.reload({ policyOnly: !isDue });
      const pauseMs = this.idleListings < MAX_IDLE_LISTINGS ? 0 : IDLE_LISTING_PAUSE_MS;
      if (this.listingsDue > 0 && performance.now() - this.listedAt > pauseMs) {
        this.listingsDue--;
        await this.compareTools();
        this.listedAt = performance.now();
        this.idleListings = changedLists.has('tools') ? 0 : this.idleListings + 1;
      }
      for (const list of drain(changedLists)) await send(`notifications/${list}/list_changed`);
      for (const uri of drain(updatedUris)) await send('notifications/resources/updated', { uri });
      await Promise.all([sleep(ROUND_MS), Promise.race([woken, sleep(POLL_MS)])]);
    }
  }

  async close(): Promise<void> {
    this.ended = true;
    await this.loading.catch(() => undefined);
    this.watch?.stop();
  }

  private async load(policyOnly: boolean): Promise<void> {
    if (this.ended) return;
    const { request, wishes } = this;
    await request.updatePolicy();
    if (!policyOnly) {
      this.reloadAt = performance.now() + RELOAD_MS;
      this.wished = await wishes.subscriptions();
    }
    this.subscriptions = this.wished.filter((each) => this.isVisible(each.label, each.own));
    const uris = (label: string): string[] => [
      ...new Set(this.subscriptions.filter((each) => each.label === label).map(({ own }) => own)),
    ];
    const before = this.watch;
    this.watch = await request
      .items(({ label }) => uris(label).length > 0 || wishes.lists.some((list) => this.shows(list, label)), true)
      .watch(uris, (label, announcement) => this.hear(label, announcement));
    before?.stop();
    if (!this.watch.complete) this.reloadAt = Math.min(this.reloadAt, performance.now() + RETRY_MS);
    for (const list of wishes.lists) {
      if (list === 'tools') await this.compareTools();
      else this.compare(list, [this.policyOn(KINDS[list]), this.watch.complete]);
    }
  }

  private hear(label: string, announcement: Announcement): void {
    if ('updated' in announcement) this.hearUpdate(label, announcement.updated);
    else if (!this.wishes.lists.includes(announcement.list)) return;
    else if (announcement.list === 'tools') this.listingsDue = 2;
    else if (this.shows(announcement.list, label)) this.changedLists.add(announcement.list);
    this.wake();
  }

  /** A server may name a part of the resource that was subscribed to. */
  private hearUpdate(label: string, updated: string): void {
    if (this.updatedUris.size >= MAX_PENDING_UPDATES || !this.isVisible(label, updated)) return;
    for (const { own, uri } of this.subscriptions.filter((each) => each.label === label)) {
      // The part's URI is the server's own text, which no cleaning has seen, so the client is told of the whole.
      if (updated === own || updated.startsWith(own.replace(/\/?$/, '/'))) this.updatedUris.add(uri);
    }
  }

  /** Only what the client would be shown counts, so a change to a hidden tool goes untold. */
  private async compareTools(): Promise<void> {
    const { tools = [] } = await this.request.list().catch((error: unknown): JsonObject => {
      if (error instanceof ToolgateError && error.status !== 401 && error.status < 500) return {};
      throw error;
    });
    this.compare('tools', (tools as JsonObject[]).map(toolDigest));
  }

  private compare(list: ListKind, state: unknown): void {
    const digest = digestOf(state);
    if ((this.digests.get(list) ?? digest) !== digest) this.changedLists.add(list);
    this.digests.set(list, digest);
  }

  /** All of the policy that a list of items depends on. */
  private policyOn(kind: ItemKind): unknown {
    const { snapshot, key } = this.request.policy;
    const sources = this.request.sources().filter((source) => exposesItems(key, source, kind));
    const hiding = snapshot.rules.filter(({ effect, when }) => effect === 'deny' && when === null);
    const settings = sources.map((source) => [source.label, source.generation, allowedItems(source, kind)]);
    return sources.length > 0 && [settings, key.tools, hiding];
  }

  private shows(list: ListKind, label: string): boolean {
    const source = this.request.addresses.sourceOf(label);
    return !!source && (list === 'tools' || exposesItems(this.request.policy.key, source, KINDS[list]));
  }

  private isVisible(label: string, own: string): boolean {
    return this.request.addresses.isVisible({ kind: 'resource', label, own });
  }
}

function drain<T>(pending: Set<T>): T[] {
  const taken = [...pending];
  pending.clear();
  return taken;
}
