import { Agents } from './agents';
import type { Allowance } from './allowance';
import { Connector, type ConnectorOptions } from './connector';
import { type Destination, destinationOf } from './destination';
import { EgressError } from './egress-error';
import { type EgressRequest, type EgressResponse, OutboundRequest } from './outbound-request';

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const BODILESS = new Set([204, 205, 304]);

/** The only way out to a source, provider, OAuth server or webhook. It never sends a request again by itself. */
export class Egress {
  private readonly connector: Connector;
  private readonly agents: Agents;

  constructor(options: ConnectorOptions = {}) {
    this.connector = new Connector(options);
    this.agents = new Agents(this.connector);
  }

  /** Resolves with the response's head, whatever its status; every failure is an `EgressError`. */
  async request(allow: Allowance, request: EgressRequest): Promise<EgressResponse> {
    const start = performance.now();
    const { method, body } = request;
    let to = destinationOf(request.url);
    const headers = headerList(request.headers, to.basicAuth);
    for (let hop = 0; ; hop++) {
      if (request.signal?.aborted) throw new EgressError('aborted', 'The request was cancelled', hop > 0);
      const outbound = new OutboundRequest(to, request, hop === 0 ? null : performance.now() - start);
      const { origin, path } = to;
      this.agents.for(allow).dispatch({ origin, path, method, headers, body, idempotent: false }, outbound);
      await outbound.started;
      if (request.followNone || !REDIRECTS.has(outbound.status)) return outbound;
      outbound.discard();
      to = nextHop(to, outbound, hop, method === 'GET' && request.followMoved === true);
    }
  }

  /** A `fetch` for SDK helpers. It reads each response whole, so it does not suit streams. */
  fetchFor(allow: Allowance, limits: Pick<EgressRequest, 'timeoutMs' | 'maxBytes' | 'followMoved'>): typeof fetch {
    return async (input, init) => {
      // `Request` refuses a URL with user-info, so only the other parts pass through it.
      const asked = new Request(input instanceof Request ? input : 'http://toolgate.invalid', init);
      const response = await this.request(allow, {
        ...limits,
        url: input instanceof Request ? input.url : String(input),
        method: asked.method,
        headers: Object.fromEntries(asked.headers),
        body: asked.body ? new Uint8Array(await asked.arrayBuffer()) : undefined,
        signal: init?.signal ?? asked.signal,
      });
      const chunks: Buffer[] = [];
      await response.read((chunk) => void chunks.push(chunk));
      return new Response(BODILESS.has(response.status) ? null : Buffer.concat(chunks), {
        status: Math.min(response.status, 599),
        headers: Object.entries(response.headers).flatMap(([name, values]) =>
          [values ?? []].flat().map((value): [string, string] => [name, value]),
        ),
      });
    };
  }

  /** Resolves the URL's host and judges it, without connecting. */
  async check(allow: Allowance, url: string): Promise<void> {
    await this.connector.permittedHosts(allow, destinationOf(url));
  }

  /** Closes every connection; requests that are under way fail as `aborted`. */
  close(): Promise<void> {
    return this.agents.close();
  }
}

function headerList(headers: EgressRequest['headers'], basicAuth: string | null): string[] {
  const list: string[] = [];
  let authorization = basicAuth;
  let userAgent = 'toolgate';
  for (const [name, value] of Object.entries(headers)) {
    const lower = name.toLowerCase();
    if (lower === 'authorization') authorization = value;
    else if (lower === 'user-agent') userAgent = value;
    // Drop a caller's `Host`, so that the host that is asked is the one that was checked.
    else if (lower !== 'host') list.push(name, value);
  }
  list.push('user-agent', userAgent);
  if (authorization !== null) list.push('authorization', authorization);
  return list;
}

function nextHop(
  from: Destination,
  { status, headers: { location } }: EgressResponse,
  hop: number,
  followMoved: boolean,
): Destination {
  const refusal = (problem: string): EgressError =>
    new EgressError('redirect', `${from.authority} answered ${status}, a redirect ${problem}`, true);
  const url = typeof location === 'string' ? URL.parse(location, from.origin + from.path) : null;
  if (!url) throw refusal('with no usable Location');
  if (url.origin !== from.origin || !url.protocol.startsWith('http')) {
    throw refusal(`to another origin (${url.origin.slice(0, 100)}), which is not followed. Use the final URL`);
  }
  if (status < 307 && !followMoved)
    throw refusal('that may change the method; only 307 and 308 are followed. Use the final URL');
  if (hop === MAX_REDIRECTS) throw refusal(`beyond the limit of ${MAX_REDIRECTS} in a row`);
  return { ...from, path: url.pathname + url.search };
}
