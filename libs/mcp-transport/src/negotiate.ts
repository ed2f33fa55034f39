import type { TransportChoice } from '@toolgate/contracts';
import { Deadline } from './deadline';
import type { HttpLink } from './http/http-link';
import { SseWire } from './http/sse-wire';
import { StreamableWire } from './http/streamable-wire';
import { McpFailure } from './mcp-failure';
import { CAPABILITY_REQUIRED, HEADER_MISMATCH, VERSION_UNSUPPORTED } from './rpc-failure';
import { Session, type SessionOwner } from './session';
import type { Wire } from './wire';

type HttpTransport = Exclude<TransportChoice, 'auto'>;

const OTHER_TRANSPORT_STATUSES = new Set<number | undefined>([400, 404, 405, 406, 415, 501]);

/** Finds the transport that one HTTP server speaks, and tries that one first from then on. It never probes with a call. */
export class Negotiator {
  private remembered: HttpTransport | undefined;

  constructor(
    private readonly link: HttpLink,
    private readonly owner: SessionOwner,
  ) {}

  async open(whole: Deadline): Promise<Session> {
    const queue = this.order();
    // A server may ignore a request in the wrong transport instead of refusing it. So the first transport gets a third
    // of the time, and is tried again after the others.
    let hurried = queue.length > 1 && !this.remembered;
    let retriedVersion = false;
    let reported: McpFailure | undefined;
    for (let transport = queue.shift(); transport; transport = queue.shift(), hurried = false) {
      try {
        const deadline = hurried ? new Deadline('handshake', whole.remainingMs / 3, whole.signal) : whole;
        const session = await this.openOver(transport, deadline);
        this.remembered = transport;
        return session;
      } catch (error) {
        if (!(error instanceof McpFailure)) throw error;
        if (hurried && error.kind === 'timeout') {
          queue.push(transport);
        } else if (transport === 'stateless-http' && error.code === VERSION_UNSUPPORTED && !retriedVersion) {
          // The revision asks for one more try; a server that lists only older ones gets the handshake after it.
          retriedVersion = true;
          queue.unshift(transport);
        } else if (!this.suggestsAnother(transport, error)) {
          throw error;
        } else if (transport !== 'stateless-http' || (queue.length === 0 && !reported)) {
          reported ??= error;
        }
      }
    }
    throw reported ?? whole.ended('timeout', 'not_sent');
  }

  private order(): HttpTransport[] {
    const { transport, url } = this.link.target;
    if (transport !== 'auto') return [transport];
    const first = this.remembered ?? (/\/sse\/?$/.test(URL.parse(url)?.pathname ?? '') ? 'sse' : 'stateless-http');
    return [...new Set<HttpTransport>([first, 'stateless-http', 'streamable-http', 'sse'])];
  }

  private suggestsAnother(transport: HttpTransport, { kind, code, step }: McpFailure): boolean {
    if (kind === 'protocol') return true;
    if (kind === 'rpc')
      return transport !== 'stateless-http' || (code !== HEADER_MISMATCH && code !== CAPABILITY_REQUIRED);
    if (transport !== 'stateless-http') return kind === 'http' && OTHER_TRANSPORT_STATUSES.has(code);
    // An older server may meet the unknown method with any status, or by dropping the connection.
    if (kind === 'auth') return !this.link.target.oauth;
    return (kind === 'http' && code !== undefined) || (kind === 'unreachable' && step === 'handshake');
  }

  private async openOver(transport: HttpTransport, deadline: Deadline): Promise<Session> {
    const modern = transport === 'stateless-http';
    const wire =
      transport === 'sse'
        ? await SseWire.open(this.link, deadline)
        : new StreamableWire(this.link, modern ? 'stateless' : 'handshake');
    const session = new Session(wire, this.owner, true);
    try {
      await (modern ? session.discover(deadline) : session.initialize(deadline));
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }
}

/** On stdio the handshake goes first, since an older server may exit on a method that it does not know. */
export async function negotiateStdio(wire: Wire, owner: SessionOwner, deadline: Deadline): Promise<Session> {
  const session = new Session(wire, owner, false);
  try {
    await session.initialize(deadline).catch(async (error: unknown) => {
      if (!(error instanceof McpFailure) || error.kind !== 'rpc') throw error;
      await session.discover(deadline).catch(() => Promise.reject(error));
    });
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}
