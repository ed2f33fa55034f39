import type { EgressResponse } from '@toolgate/egress';
import type { JsonObject } from '@toolgate/exact-json';
import { Deadline } from '../deadline';
import { Inbox } from '../inbox';
import { SessionRefusal } from '../session-refusal';
import type { Wire, WireRequest } from '../wire';
import { CookieJar } from './cookie-jar';
import { EventReader, isEventStream } from './event-reader';
import type { HttpLink, HttpRequest } from './http-link';

/** HTTP+SSE of 2024-11-05: a GET stream is the session. It names where to post, and carries every answer. */
export class SseWire implements Wire {
  readonly stateful = true;
  readonly holdsStream = true;
  onMessage: Wire['onMessage'] = () => undefined;
  private readonly inbox: Inbox;
  private readonly cookies = new CookieJar();
  private readonly stop = new AbortController();
  private readonly headers: Record<string, string> = { 'content-type': 'application/json' };
  private endpoint = '';
  private isOpen = false;

  private constructor(private readonly link: HttpLink) {
    this.inbox = new Inbox(link.maxBytes, (message) => this.onMessage(message, null));
  }

  static async open(link: HttpLink, deadline: Deadline): Promise<SseWire> {
    const wire = new SseWire(link);
    try {
      const announced = new Promise<string>((resolve, reject) => void wire.hold(resolve).catch(reject));
      wire.endpoint = wire.resolveEndpoint(await deadline.wait(announced, 'not_sent'), deadline);
      return wire;
    } catch (error) {
      await wire.close();
      throw error;
    }
  }

  get closed(): boolean {
    return this.inbox.ended;
  }

  setProtocolVersion(version: string): void {
    this.headers['mcp-protocol-version'] = version;
  }

  opened(): void {
    this.isOpen = true;
  }

  request(request: WireRequest): Promise<JsonObject> {
    const { id, text, deadline, beforeSend } = request;
    return this.inbox.expect(request, () =>
      this.send({ body: text, deadline, beforeSend, id }).catch((error: unknown) => {
        if (this.isOpen || !(error instanceof SessionRefusal) || error.code !== 404) throw error;
        const advice = "If the server is behind a path prefix, set the source's sse_message_path.";
        throw deadline.failure(
          'http',
          `The message endpoint that the server announced does not exist. ${advice}`,
          'not_sent',
        );
      }),
    );
  }

  post(text: string, deadline: Deadline): Promise<void> {
    return this.send({ body: text, deadline });
  }

  close(): Promise<void> {
    this.inbox.end('unreachable', "The server's stream ended without an answer.");
    this.stop.abort();
    return Promise.resolve();
  }

  private async send(request: Omit<HttpRequest, 'method' | 'headers' | 'cookies'>): Promise<void> {
    const { endpoint: url, headers, cookies } = this;
    (await this.link.send({ ...request, method: 'POST', url, headers, cookies, inSession: true })).discard();
  }

  /** Holds the stream until either side ends it, and then rejects. */
  private async hold(onEndpoint: (announced: string) => void): Promise<never> {
    const deadline = new Deadline('handshake', Infinity, this.stop.signal);
    try {
      const headers = { accept: 'text/event-stream' };
      const { cookies } = this;
      const response = await this.link.send({ method: 'GET', headers, cookies, deadline, maxBytes: Infinity });
      if (isEventStream(response)) await this.read(response, onEndpoint);
      response.discard();
      throw deadline.failure('protocol', 'The server sent no event stream that names a message endpoint.', 'not_sent');
    } catch (error) {
      throw this.link.translate(error, deadline, true);
    } finally {
      await this.close();
    }
  }

  private read(response: EgressResponse, onEndpoint: (announced: string) => void): Promise<void> {
    const reader = new EventReader({
      maxBufferSize: this.link.maxBytes,
      onError: ({ type }) => type === 'max-buffer-size-exceeded' && this.inbox.overflow(),
      onEvent: ({ event, data }) => (event === 'endpoint' ? onEndpoint(data) : this.inbox.accept(data)),
    });
    return response.read((chunk) => {
      reader.feed(chunk);
      this.inbox.count(chunk.length);
      if (this.closed) this.stop.abort();
    });
  }

  private resolveEndpoint(announced: string, deadline: Deadline): string {
    const { url, sseMessagePath } = this.link.target;
    const base = new URL(url);
    const endpoint = URL.parse(announced, url);
    if (!endpoint || (sseMessagePath === null && endpoint.origin !== base.origin)) {
      const advice = "Set the source's sse_message_path to post to a path on its own origin.";
      throw deadline.failure(
        'http',
        `The server announced a message endpoint on another origin. ${advice}`,
        'not_sent',
      );
    }
    // Only the path and query are taken, so the credentials stay with the origin that they were given for.
    base.pathname = sseMessagePath ?? endpoint.pathname;
    base.search = endpoint.search;
    return base.href;
  }
}
