import { LRUCache } from 'lru-cache';
import type { Connection } from './connection';
import { Deadline } from './deadline';
import { McpFailure } from './mcp-failure';
import type { Peer } from './peer';
import type { Session } from './session';

const MAX_WATCHES = 256;
const MAX_WATCH_MS = 600_000;
/** How long a listing waits for its stream, so that a change just after it is heard. */
const OPENING_MS = 250;

/** The streams that are held open to hear of changed tools: at most one a target, each for as long as its list is fresh. */
export class ToolWatches {
  private readonly watches = new LRUCache<Peer, AbortController>({
    max: MAX_WATCHES,
    ttl: MAX_WATCH_MS,
    ttlAutopurge: true,
    dispose: (watch) => watch.abort(),
  });

  /** Takes over the connection, and closes it when the watch ends. Never rejects. */
  async start(peer: Peer, session: Session, connection: Connection, forMs: number): Promise<void> {
    const watch = new AbortController();
    this.watches.set(peer, watch, { ttl: Math.ceil(Math.min(forMs, MAX_WATCH_MS)) });
    const opened = new Promise<void>((resolve) => {
      void session
        .listen(watch.signal, resolve)
        .catch((error: unknown) => {
          if (isRefusal(error)) peer.refusesListening = true;
        })
        .finally(() => {
          if (this.watches.peek(peer) === watch) this.watches.delete(peer);
          connection.close();
          resolve();
        });
    });
    await new Deadline('listing', OPENING_MS).wait(opened, 'not_sent').catch(() => undefined);
  }

  close(): void {
    this.watches.clear();
  }
}

export function isRefusal(error: unknown): boolean {
  return error instanceof McpFailure && (error.kind === 'rpc' || (error.kind === 'http' && (error.code ?? 0) < 500));
}
