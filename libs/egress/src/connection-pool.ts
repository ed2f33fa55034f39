import { Client } from 'undici';
import { type Allowance, allowanceKey } from './allowance';
import type { Connector } from './connector';
import type { Destination } from './destination';

const MAX_IDLE_CONNECTIONS = 2048;
/** Past a burst, more than this would only hold memory until they time out. */
const MAX_IDLE_PER_ORIGIN = 256;

const CLIENT_OPTIONS: Client.Options = {
  // Under the 5 s of Node, uvicorn and Apache, so that a request is not written to a socket that is being closed.
  keepAliveTimeout: 4000,
  // A server's `Keep-Alive` header may lengthen that up to here.
  keepAliveMaxTimeout: 30_000,
  // Each request keeps its own time.
  headersTimeout: 0,
  bodyTimeout: 0,
  maxHeaderSize: 64 * 1024,
};

/** Carries one request at a time, which ends with exactly one of `release` and `destroy`. */
export interface Connection {
  client: Client;
  release(): void;
  destroy(): void;
}

/** Keep-alive connections by allowance and origin, so that none is reused where it could not have been opened. */
export class ConnectionPool {
  private readonly idle = new Map<string, Connection[]>();
  private idleCount = 0;
  private readonly all = new Set<Connection>();

  constructor(private readonly connector: Connector) {}

  take(allow: Allowance, to: Destination): Connection {
    const key = allowanceKey(allow) + to.origin;
    const connection = this.idle.get(key)?.at(-1);
    if (!connection) return this.create(key, allow, to);
    this.unpark(key, connection);
    return connection;
  }

  /** Fails the requests that are under way. */
  async close(): Promise<void> {
    const closing = [...this.all].map(({ client }) => client.destroy());
    for (const connection of this.all) connection.destroy();
    await Promise.all(closing);
  }

  private create(key: string, allow: Allowance, to: Destination): Connection {
    const dialling = new AbortController();
    const client = new Client(to.origin, {
      ...CLIENT_OPTIONS,
      connect: (_options, done) =>
        void this.connector.open(allow, to, dialling.signal).then(
          (socket) => done(null, socket),
          (error: Error) => done(error, null),
        ),
    });
    const connection: Connection = {
      client,
      release: () => this.park(key, connection),
      destroy: () => {
        if (!this.all.delete(connection)) return;
        this.unpark(key, connection);
        dialling.abort();
        void client.destroy();
      },
    };
    client.on('disconnect', () => {
      if (this.unpark(key, connection)) connection.destroy();
    });
    this.all.add(connection);
    return connection;
  }

  private park(key: string, connection: Connection): void {
    const stack = this.idle.get(key);
    if (this.idleCount >= MAX_IDLE_CONNECTIONS || stack?.length === MAX_IDLE_PER_ORIGIN) {
      return queueMicrotask(() => connection.destroy());
    }
    if (stack) stack.push(connection);
    else this.idle.set(key, [connection]);
    this.idleCount++;
  }

  private unpark(key: string, connection: Connection): boolean {
    const stack = this.idle.get(key);
    const index = stack?.lastIndexOf(connection) ?? -1;
    if (!stack || index < 0) return false;
    stack.splice(index, 1);
    if (stack.length === 0) this.idle.delete(key);
    this.idleCount--;
    return true;
  }
}
