import type { Environment } from '@toolgate/contracts';
import { tuneV8 } from '../tune-v8';

interface Closable {
  close(): Promise<void>;
}

/** Registers a server to be closed when the process stops, and returns it. Servers close in reverse order. */
export type CloseOnExit = <T extends Closable>(server: T) => T;

/** Runs what `open` starts until SIGTERM or SIGINT, then drains it and exits. A failed start closes what it opened. */
export async function serve(open: (env: Environment, closeOnExit: CloseOnExit) => Promise<unknown>): Promise<never> {
  tuneV8();
  const servers: Closable[] = [];
  const closeOnExit: CloseOnExit = (server) => {
    servers.push(server);
    return server;
  };
  // The listeners stay: under npm, one Ctrl-C arrives twice, and the second must not cut the drain short.
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  try {
    await Promise.race([signalled, open(process.env, closeOnExit).then(() => signalled)]);
  } finally {
    for (let server = servers.pop(); server; server = servers.pop()) await server.close();
  }
  process.exit(0);
}
