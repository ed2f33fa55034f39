import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { Agent } from 'undici';
import { type Allowance, allowanceKey } from './allowance';
import type { Connector } from './connector';
import { destinationOf } from './destination';

const MAX_ALLOWANCES = 4096;

const OPTIONS: Agent.Options = {
  // Under the 5 s of Node, uvicorn and Apache, so that a request is not written to a socket that is being closed.
  keepAliveTimeout: 4000,
  // A server's `Keep-Alive` header may lengthen that up to here.
  keepAliveMaxTimeout: 30_000,
  // Each request keeps its own time.
  headersTimeout: 0,
  bodyTimeout: 0,
  maxHeaderSize: 64 * 1024,
};

/** An undici `Agent` for each allowance, so that no connection is reused where it could not have been opened. */
export class Agents {
  /** With those that left the cache and are finishing their requests. */
  private readonly open = new Set<Agent>();
  private readonly byAllowance = new LRUCache<string, Agent>({
    max: MAX_ALLOWANCES,
    dispose: (agent, _key, reason) => {
      if (reason === 'evict') agent.close(() => this.open.delete(agent));
    },
  });
  private dialling = manyDials();

  constructor(private readonly connector: Connector) {}

  for(allow: Allowance): Agent {
    const key = allowanceKey(allow);
    const known = this.byAllowance.get(key);
    if (known) return known;
    const { signal } = this.dialling;
    const agent = new Agent({
      ...OPTIONS,
      connect: ({ protocol, host }, done) =>
        void this.connector.open(allow, destinationOf(`${protocol}//${host}`), signal).then(
          (socket) => done(null, socket),
          (error: Error) => done(error, null),
        ),
    });
    this.byAllowance.set(key, agent);
    this.open.add(agent);
    return agent;
  }

  /** Fails the requests that are under way. */
  async close(): Promise<void> {
    const closing = [...this.open].map((agent) => agent.destroy());
    this.open.clear();
    this.byAllowance.clear();
    this.dialling.abort();
    this.dialling = manyDials();
    await Promise.all(closing);
  }
}

function manyDials(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
