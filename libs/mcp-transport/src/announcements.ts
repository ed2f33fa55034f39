import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '@toolgate/exact-json';
import { Deadline } from './deadline';
import { McpFailure } from './mcp-failure';
import { LIST_KINDS, type ListKind, type Offers } from './offers';
import type { Peer } from './peer';
import type { PeerConnection } from './peer-connection';
import type { Session } from './session';
import { isRefusal } from './tool-watches';

const FIRST_PAUSE_MS = 500;
const MAX_PAUSE_MS = 30_000;
const SUBSCRIBE_TIMEOUT_MS = 10_000;
/** A session has one stream. Whoever finds it taken hears through the one who holds it. */
const STREAM_TAKEN = 409;

export type Announcement = { readonly list: ListKind } | { readonly updated: string };
export type AnnouncementListener = (announcement: Announcement) => void;

/** How many watches of a session are subscribed to each URI. */
const subscribers = new WeakMap<Session, Map<string, number>>();

/** Listens to one server, for its lists and for `uris`, and reconnects until it is stopped. */
export class AnnouncementWatch {
  readonly listeners = new Set<AnnouncementListener>();
  /** Resolves once the server is listened to, or the first try has failed. */
  readonly opened: Promise<void>;
  private readonly stopped = new AbortController();

  /** Takes over the connection. */
  constructor(
    private readonly peer: Peer,
    private readonly connection: PeerConnection,
    private readonly uris: readonly string[],
  ) {
    this.opened = new Promise((resolve) => {
      void this.run(resolve).finally(() => {
        connection.close();
        resolve();
      });
    });
  }

  stop(): void {
    this.stopped.abort();
  }

  private async run(onOpen: () => void): Promise<void> {
    const { signal } = this.stopped;
    for (let pauseMs = FIRST_PAUSE_MS, missed = false; !signal.aborted && this.isWorthIt(this.peer.offers);) {
      const startedAt = performance.now();
      try {
        await this.connection.inSession(new Deadline('listing', Infinity, signal), (session) =>
          this.listen(session, () => {
            if (missed) this.announceAll(session.offers);
            missed = false;
            onOpen();
          }),
        );
      } catch (error) {
        if (isRefusal(error) && (error as McpFailure).step === 'listing') return;
        missed = true;
      }
      onOpen();
      if (performance.now() - startedAt > MAX_PAUSE_MS) pauseMs = FIRST_PAUSE_MS;
      await sleep(pauseMs, undefined, { signal, ref: false }).catch(() => undefined);
      pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS);
    }
  }

  private isWorthIt(offers: Offers | undefined): boolean {
    return !offers || offers.announces.length > 0 || (offers.updates && this.uris.length > 0);
  }

  private async listen(session: Session, onOpen: () => void): Promise<void> {
    if (!this.isWorthIt(session.offers)) return;
    const uris = session.offers.updates ? this.uris : [];
    const lost = new AbortController();
    const signal = AbortSignal.any([this.stopped.signal, lost.signal]);
    // A process, or a session that a call found dead, ends no stream of this watch.
    const check = setInterval(() => session.usable || lost.abort(), FIRST_PAUSE_MS).unref();
    const hear = (method: string, params: JsonObject): void => this.hear(method, params);
    session.listeners.add(hear);
    try {
      if (session.modern) return await session.listen(signal, onOpen, filterOf(session.offers, uris));
      await countSubscribers(session, uris, 1);
      await holdStream(session, signal, onOpen);
    } finally {
      clearInterval(check);
      session.listeners.delete(hear);
      if (!session.modern) await countSubscribers(session, uris, -1);
    }
  }

  private hear(method: string, { uri }: JsonObject): void {
    const list = LIST_KINDS.find((kind) => method === `notifications/${kind}/list_changed`);
    if (list) this.announce({ list });
    else if (method === 'notifications/resources/updated' && typeof uri === 'string') this.announce({ updated: uri });
  }

  /** Anything may have changed while nobody listened. */
  private announceAll({ announces }: Offers): void {
    for (const list of announces) this.announce({ list });
    for (const updated of this.uris) this.announce({ updated });
  }

  private announce(announcement: Announcement): void {
    if ('list' in announcement && announcement.list === 'tools') this.peer.toolsChanged();
    for (const listener of this.listeners) listener(announcement);
  }
}

function filterOf({ announces }: Offers, uris: readonly string[]): JsonObject {
  const lists = Object.fromEntries(announces.map((kind) => [`${kind}ListChanged`, true]));
  return uris.length > 0 ? { ...lists, resourceSubscriptions: [...uris] } : lists;
}

async function holdStream(session: Session, signal: AbortSignal, onOpen: () => void): Promise<void> {
  for (;;) {
    try {
      return await session.listen(signal, onOpen);
    } catch (error) {
      if (!(error instanceof McpFailure) || error.code !== STREAM_TAKEN) throw error;
      onOpen();
      await sleep(FIRST_PAUSE_MS, undefined, { signal, ref: false });
    }
  }
}

/** The first watch of a URI subscribes, and the last unsubscribes. A URI that the server refuses stops no other. */
async function countSubscribers(session: Session, uris: readonly string[], change: 1 | -1): Promise<void> {
  const counts = subscribers.get(session) ?? new Map<string, number>();
  subscribers.set(session, counts);
  const method = change === 1 ? 'resources/subscribe' : 'resources/unsubscribe';
  const deadline = new Deadline('listing', SUBSCRIBE_TIMEOUT_MS);
  const tell = async (uri: string): Promise<void> => {
    const before = counts.get(uri) ?? 0;
    if (before + change === 0) counts.delete(uri);
    else counts.set(uri, before + change);
    if (Math.min(before, before + change) > 0 || !session.usable) return;
    await session.request(method, { members: `"uri":${JSON.stringify(uri)}`, deadline });
  };
  await Promise.allSettled(uris.map(tell));
}
