import type { Socket } from 'node:net';
import pg from 'pg';

export interface ServerPoolOptions {
  connectionString: string;
  schema: string;
  connections: number;
  /** To connect, for one statement, and for a pause inside a transaction. */
  timeoutMs: number;
}

/** A commit is acknowledged only from the disk. A server's stricter setting, such as `remote_apply`, is kept. */
export const DURABLE_COMMIT = `coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on')`;

/** A statement that follows a lock must see what was committed while it waited. */
export const BEGIN = 'BEGIN ISOLATION LEVEL READ COMMITTED';

type Statement = string | pg.QueryConfig;

/**
 * Connections to a Postgres server, or to a pooler in front of one, on which every statement runs under the same
 * settings, whatever the defaults of the database and the role.
 */
export class ServerPool extends pg.Pool {
  constructor({ connectionString, schema, connections, timeoutMs }: ServerPoolOptions) {
    const settings = {
      search_path: pg.escapeIdentifier(schema),
      // Prisma writes and reads times as ISO text in UTC, with no offset.
      timezone: `'UTC'`,
      datestyle: 'ISO',
      extra_float_digits: 1,
      statement_timeout: timeoutMs,
      // A replica that is paused inside a transaction must not keep its locks.
      idle_in_transaction_session_timeout: timeoutMs,
    };
    super({
      connectionString,
      connectionTimeoutMillis: timeoutMs,
      keepAlive: true,
      max: connections,
      pipeline: true,
      Client: ServerClient,
      // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, though its types say not.
      onConnect: (client) => (client as ServerClient).setUp(settings, timeoutMs),
    });
    this.on('acquire', (client) => socketOf(client).setTimeout(timeoutMs));
    this.on('release', (_error, client) => socketOf(client).setTimeout(0));
  }

  /** Runs one statement as a transaction of its own. It takes no callback. */
  override query = (async (statement: Statement, values?: unknown[]): Promise<pg.QueryResult> => {
    const client = (await this.connect()) as pg.PoolClient & ServerClient;
    try {
      const result = await client.queryAlone(statement, values);
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }) as pg.Pool['query'];
}

/**
 * A connection that has a session to itself applies the settings once, and keeps prepared statements. Behind a pooler
 * each transaction may get another session, and leaves it to other programs, so there they last for one transaction.
 */
class ServerClient extends pg.Client {
  /** The process id that the other end gave for cancelling statements. */
  declare processID: number;
  /** Begins a transaction and applies the settings. Null on a session of its own. */
  private pooledBegin: string | null = null;

  async setUp(settings: Record<string, string | number>, timeoutMs: number): Promise<void> {
    this.on('error', () => {});
    // Destroy the connection when the server stops answering, since its transaction may still be open.
    const socket = socketOf(this).setTimeout(timeoutMs);
    socket.on('timeout', () => socket.destroy());

    const { rows } = await this.query(`SELECT pg_backend_pid() AS pid, ${DURABLE_COMMIT} AS commit`);
    const [{ pid, commit }] = rows as [{ pid: number; commit: string }];
    const assignments = Object.entries({ ...settings, synchronous_commit: pg.escapeLiteral(commit) });
    const set = (scope: string): string =>
      assignments.map(([name, value]) => `SET ${scope} ${name} = ${value}`).join(';');
    // A pooler that moves a client between sessions has to make up a process id for it.
    if (pid === this.processID)
      await this.query(`${set('SESSION')}; SET default_transaction_isolation = 'read committed'`);
    else this.pooledBegin = `${BEGIN}; ${set('LOCAL')}`;
  }

  /** Takes no callback. */
  override query = ((statement: Statement, values?: unknown[]): Promise<pg.QueryResult> => {
    if (this.pooledBegin === null) return super.query(statement, values);
    const config = typeof statement === 'string' ? { text: statement } : statement;
    return super.query(config.text === 'BEGIN' ? this.pooledBegin : { ...config, name: undefined }, values);
  }) as pg.Client['query'];

  async queryAlone(statement: Statement, values?: unknown[]): Promise<pg.QueryResult> {
    if (this.pooledBegin === null) return this.query(statement, values);
    // The three travel in one write. After a failure, COMMIT rolls back.
    const socket = socketOf(this);
    socket.cork();
    const sent = [this.query('BEGIN'), this.query(statement, values), this.query('COMMIT')] as const;
    socket.uncork();
    await Promise.allSettled(sent);
    return (await Promise.all(sent))[1];
  }
}

const socketOf = (client: pg.ClientBase): Socket => (client as pg.Client).connection.stream as Socket;
