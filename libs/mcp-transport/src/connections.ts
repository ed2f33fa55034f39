import type { Egress } from '@toolgate/egress';
import type { JsonObject } from '@toolgate/exact-json';
import type { Logger } from '@toolgate/telemetry';
import { LRUCache } from 'lru-cache';
import { AnnouncementWatch, type AnnouncementListener } from './announcements';
import type { Connection } from './connection';
import { Deadline } from './deadline';
import { HttpLink, type HttpPeer } from './http/http-link';
import { McpFailure } from './mcp-failure';
import type { ListKind } from './offers';
import { OpenSessions } from './open-sessions';
import { Peer, type PeerContext } from './peer';
import { PeerConnection } from './peer-connection';
import { shareSecrets } from './secrets';
import type { Session } from './session';
import { SessionSlot } from './session-slot';
import { Commands } from './stdio/commands';
import { Processes, SHARED_PROCESS } from './stdio/processes';
import { targetKey, type HttpTarget, type Target } from './target';
import { ToolWatches } from './tool-watches';

const MAX_PEERS = 10_000;
const METHOD_NOT_FOUND = -32601;

export interface ConnectionsOptions {
  egress: Egress;
  commands?: Commands;
  /** The most that is read for one answer. */
  maxResultBytes: number;
  /** For negotiation and the handshake. */
  connectTimeoutMs: number;
  /** Pooled sessions; default 1,000. */
  maxSessions?: number;
  /** Stdio processes, of which a tenant may have half of what the others leave; default 80. */
  maxProcesses?: number;
  /** How long a pooled session or a process is kept unused; default 10 minutes. */
  sessionIdleMs?: number;
  /** How long a session may be unused before a ping goes ahead of its next call; default 30 s. */
  checkAfterIdleMs?: number;
  /** How long a breaker first stays open; default 5 s. */
  breakerPauseMs?: number;
  /** Told when a stdio server ends unasked. */
  logger?: Logger;
}

/** One reading of a server's tool list, in one session and under one deadline. */
export interface Lister {
  /** The result of `tools/list`, as it came. */
  page(cursor: string | undefined): Promise<JsonObject>;
  /** What the server said in the handshake about the use of its tools. */
  readonly instructions: string | null;
  /** Whether the revision is 2026-07-28. */
  readonly modern: boolean;
  /** Whether calls repeat `x-mcp-header` arguments in headers, so that those annotations must be sound. */
  readonly mirrorsHeaders: boolean;
  /** The server's own words, masked and cut short. */
  quote(text: string, maxLength: number): string;
  /** Whether the server has announced a change since this listing began. */
  changed: () => boolean;
  /** Listens for such announcements for this long, if the server makes them. */
  watch(forMs: number): Promise<void>;
}

/** What a server lists beside its tools. */
export type ItemListMethod = 'resources/list' | 'resources/templates/list' | 'prompts/list';

/** The way to every MCP server, whatever its transport and revision. */
export class Connections {
  private readonly context: PeerContext;
  private readonly peers = new LRUCache<string, Peer>({ max: MAX_PEERS });
  /**
   * The peers of local commands. They are never evicted, since a cached list relies on their secrets; the commands file
   * bounds their number.
   */
  private readonly commandPeers = new Map<string, Peer>();
  private readonly processes: Processes;
  private readonly pool: LRUCache<string, SessionSlot>;
  private readonly watches = new ToolWatches();
  private readonly announcements = new Map<string, AnnouncementWatch>();

  constructor(options: ConnectionsOptions) {
    const { commands = new Commands(), breakerPauseMs = 5000, maxSessions = 1000, sessionIdleMs = 600_000 } = options;
    const { checkAfterIdleMs = 30_000 } = options;
    this.context = { ...options, commands, breakerPauseMs, checkAfterIdleMs, sessions: new OpenSessions() };
    this.processes = new Processes(options.maxProcesses ?? 80, sessionIdleMs);
    this.pool = new LRUCache({
      max: maxSessions,
      ttl: sessionIdleMs,
      ttlAutopurge: true,
      updateAgeOnGet: true,
      dispose: (slot) => slot.release(),
    });
  }

  /**
   * Sends nothing until the first call. With no `sessionKey` the connection has a session of its own, which `close`
   * ends; connections with one key share a pooled session. For a stdio target, a session is a process.
   */
  open(target: Target, sessionKey: string | null): Connection {
    const { peer, slot } = this.find(target, sessionKey);
    return new PeerConnection(peer, slot);
  }

  /** For a target that is no MCP server. */
  httpPeer(target: HttpTarget): HttpPeer {
    const { peer } = this.find(target, null);
    const { egress, maxResultBytes } = this.context;
    const link = new HttpLink(egress, target, peer.secrets, maxResultBytes);
    return { link, breakerOf: (tool) => peer.breakerOf(tool) };
  }

  /**
   * Runs `read` against the server. Listing has no effect, so `read` is run once more if its session is lost. Over HTTP,
   * the instructions come from a handshake that began after `notBefore`, by `performance.now`.
   */
  async list<T>(
    target: Target,
    timeoutMs: number,
    read: (lister: Lister) => Promise<T>,
    notBefore?: number,
  ): Promise<T> {
    const { peer, slot } = this.find(target, sharedSession(target), notBefore);
    const connection = new PeerConnection(peer, slot);
    const deadline = new Deadline('listing', timeoutMs);
    try {
      return await peer.listingBreaker.run(() =>
        connection.inSession(deadline, (session) => read(this.lister(peer, slot, session, deadline))),
      );
    } finally {
      connection.close();
    }
  }

  /** Runs `read` on one of those lists, in the session `sessionKey` if that is given. Null if the server has none. */
  async listItems<T>(
    target: Target,
    sessionKey: string | null,
    { method, timeoutMs }: { method: ItemListMethod; timeoutMs: number },
    read: (lister: Pick<Lister, 'page' | 'modern'>) => Promise<T>,
  ): Promise<T | null> {
    const { peer, slot } = this.find(target, sessionKey ?? sharedSession(target));
    const connection = new PeerConnection(peer, slot);
    const deadline = new Deadline('listing', timeoutMs);
    const inSession = async (session: Session): Promise<T | null> => {
      if (!session.offers.lists.includes(method.split('/')[0] as ListKind)) return null;
      const page: Lister['page'] = (cursor) => session.request(method, { members: cursorMember(cursor), deadline });
      return read({ modern: session.modern, page }).catch((error: unknown) => {
        if (error instanceof McpFailure && error.code === METHOD_NOT_FOUND) return null;
        throw error;
      });
    };
    return peer
      .breakerOf(method, 'listing')
      .run(() => connection.inSession(deadline, inSession))
      .finally(() => connection.close());
  }

  /**
   * Tells `listener` what the server announces of its lists and of `uris`, until `stop`. Listeners that want the same
   * share a stream. `sessionKey` counts only with `uris`, so that an idle client keeps no process of its own.
   */
  watch(
    target: Target,
    sessionKey: string | null,
    uris: readonly string[],
    listener: AnnouncementListener,
  ): { opened: Promise<void>; stop(): void } {
    const session = (uris.length > 0 ? sessionKey : null) ?? sharedSession(target);
    const key = JSON.stringify([targetKey(target), session, uris.toSorted()]);
    const start = (): AnnouncementWatch => {
      const { peer, slot } = this.find(target, session);
      return new AnnouncementWatch(peer, new PeerConnection(peer, slot), uris);
    };
    const watch = this.announcements.get(key) ?? start();
    this.announcements.set(key, watch);
    watch.listeners.add(listener);
    const stop = (): void => {
      if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return;
      this.announcements.delete(key);
      watch.stop();
    };
    return { opened: watch.opened, stop };
  }

  /**
   * Links a target to the tokens and environment of an equal one that was opened, so that `secretsOf` gives those too.
   */
  recognise(target: Target): void {
    const key = targetKey(target);
    const peer = this.commandPeers.get(key) ?? this.peers.get(key);
    if (peer) shareSecrets(target, peer.secrets);
  }

  /** Ends every session and stops every process. Call it before closing the egress. */
  async close(): Promise<void> {
    this.watches.close();
    for (const watch of this.announcements.values()) watch.stop();
    this.pool.clear();
    await this.context.sessions.close();
  }

  private lister(peer: Peer, slot: SessionSlot, session: Session, deadline: Deadline): Lister {
    return {
      instructions: session.instructions,
      modern: session.modern,
      mirrorsHeaders: session.modern && session.overHttp,
      quote: (text, maxLength) => peer.secrets.quote(text, maxLength),
      changed: changedSinceNow(peer),
      page: async (cursor) => {
        return session.request('tools/list', { members: cursorMember(cursor), deadline }).catch((error: unknown) => {
          if (!session.offers.lists.includes('tools') && error instanceof McpFailure && error.code === METHOD_NOT_FOUND)
            return { tools: [] };
          throw error;
        });
      },
      watch: async (forMs) => {
        // An older stdio server's notices arrive unasked.
        const announces = session.offers.announces.includes('tools');
        if (!announces || peer.refusesListening || !(session.overHttp || session.modern)) return;
        await this.watches.start(peer, session, new PeerConnection(peer, slot), forMs);
      },
    };
  }

  private find(target: Target, sessionKey: string | null, notBefore?: number): { peer: Peer; slot: SessionSlot } {
    const key = targetKey(target);
    let peer = this.commandPeers.get(key) ?? this.peers.get(key);
    if (!peer) this.peers.set(key, (peer = new Peer(target, this.context)));
    shareSecrets(target, peer.secrets);
    if (target.kind === 'stdio' && this.context.commands.allows(target.command, target.tenant)) {
      this.commandPeers.set(key, peer);
      return { peer, slot: this.processes.slot(peer, target.tenant, sessionKey === null ? null : key + sessionKey) };
    }
    if (sessionKey === null || peer.stateless?.usable) return { peer, slot: new SessionSlot(peer, notBefore) };
    let slot = this.pool.get(key + sessionKey);
    if (!slot) this.pool.set(key + sessionKey, (slot = new SessionSlot(peer).hold()));
    return { peer, slot };
  }
}

/** The session for work that is nobody's own: a command's one shared process, or else a new session. */
function sharedSession({ kind }: Target): string | null {
  return kind === 'stdio' ? SHARED_PROCESS : null;
}

function cursorMember(cursor: string | undefined): string {
  return cursor === undefined ? '' : `"cursor":${JSON.stringify(cursor)}`;
}

/**
 * Gives a test of whether the peer has announced a change since now. A cached list keeps the closure, so it is made out
 * here, where it captures only the peer.
 */
function changedSinceNow(peer: Peer): () => boolean {
  const seen = peer.changes;
  return () => peer.changes !== seen;
}
