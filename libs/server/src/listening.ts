import { isIPv6, Server } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** A flood of connections cannot put a stop off for longer than this. */
const LAST_ACCEPTS_MS = 1000;
/** After a turn of the event loop that took longer, more connections may be waiting. */
const SHORT_TURN_MS = 1;

export function httpUrl(host: string, port: number): string {
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/**
 * Refuses new connections, and resolves when the last open one has closed. An HTTP server's own `close` would also drop
 * idle connections, on which a request may already be on its way.
 */
export async function stopAccepting(server: Server): Promise<void> {
  await acceptWaiting(server);
  await new Promise((resolve) => Server.prototype.close.call(server, resolve));
}

/**
 * Closing resets the connections that wait to be accepted, whose clients have sent their requests already. Node accepts
 * one in each turn of the event loop, so a busy process has a queue of them.
 */
async function acceptWaiting(server: Server): Promise<void> {
  const deadline = performance.now() + LAST_ACCEPTS_MS;
  let accepted = 0;
  const onConnection = (): void => void accepted++;
  server.on('connection', onConnection);
  await nextTurn();
  for (let began = performance.now(); began < deadline; began = performance.now()) {
    const before = accepted;
    await nextTurn();
    if (accepted === before && performance.now() - began < SHORT_TURN_MS) break;
  }
  server.off('connection', onConnection);
}
