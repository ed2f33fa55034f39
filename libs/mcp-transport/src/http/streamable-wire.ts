import { setTimeout as sleep } from 'node:timers/promises';
import type { EgressResponse } from '@toolgate/egress';
import type { JsonObject } from '@toolgate/exact-json';
import { Deadline } from '../deadline';
import { McpFailure } from '../mcp-failure';
import { answeredId, parseMessages, type Wire, type WireRequest } from '../wire';
import { CookieJar } from './cookie-jar';
import { EventReader, isEventStream } from './event-reader';
import type { HttpLink } from './http-link';
import { LargeAnswers } from './large-answers';

const DELETE_TIMEOUT_MS = 2000;
const MIN_RETRY_MS = 50;
const OPENING_BRACE = 0x7b;
/** How often in a row a stream is resumed to no effect, unless the server has asked to be polled. */
const MAX_IDLE_RESUMES = 2;

/** One request's answer, over all the responses that carry it. */
interface AnswerStream {
  id: number | null;
  deadline: Deadline;
  bytes: number;
  answer?: JsonObject;
  lastEventId?: string;
  retryMs?: number;
}

/** Streamable HTTP: one POST a message, answered as JSON or as a stream. Revision 2026-07-28 is the same, less resuming. */
export class StreamableWire implements Wire {
  closed = false;
  onMessage: Wire['onMessage'] = () => undefined;
  private readonly answers = new LargeAnswers();
  private cookies: CookieJar | undefined = new CookieJar();
  private isOpen = false;
  private readonly sessionHeaders: Record<string, string> = {};
  private readonly postHeaders: Record<string, string> = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };

  constructor(
    private readonly link: HttpLink,
    private readonly era: 'handshake' | 'stateless',
  ) {}

  get stateful(): boolean {
    return 'mcp-session-id' in this.sessionHeaders;
  }

  setProtocolVersion(version: string): void {
    this.sessionHeaders['mcp-protocol-version'] = this.postHeaders['mcp-protocol-version'] = version;
  }

  /** A wire with no session goes on to serve every caller, so it keeps no cookie: one could be a user's. */
  opened(): void {
    this.isOpen = true;
    if (!this.stateful) this.cookies = undefined;
  }

  async request({ id, text, deadline, headers, beforeSend }: WireRequest): Promise<JsonObject> {
    const response = await this.link.send({
      method: 'POST',
      headers: headers ? Object.assign(headers, this.postHeaders) : this.postHeaders,
      body: text,
      deadline,
      beforeSend,
      id,
      inSession: this.stateful,
      cookies: this.cookies,
    });
    this.takeSessionId(response);
    return isEventStream(response)
      ? this.follow(response, { id, deadline, bytes: 0 })
      : this.readJson(response, id, deadline);
  }

  async post(text: string, deadline: Deadline): Promise<void> {
    const { postHeaders: headers, cookies } = this;
    (await this.link.send({ method: 'POST', headers, cookies, body: text, deadline })).discard();
  }

  async listen(deadline: Deadline, onOpen: () => void): Promise<void> {
    const response = await this.get({}, deadline, this.link.maxBytes);
    onOpen();
    await this.readEvents(response, { id: null, deadline, bytes: 0 });
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    if (!this.stateful) return;
    const deadline = new Deadline('handshake', DELETE_TIMEOUT_MS);
    await this.link.send({ method: 'DELETE', headers: this.sessionHeaders, cookies: this.cookies, deadline }).then(
      (response) => response.discard(),
      () => undefined,
    );
  }

  /** A balancer may replace the id within a session, to route by it. A proxy may write the header twice. */
  private takeSessionId({ headers }: EgressResponse): void {
    const given = headers['mcp-session-id'];
    if (!given || this.era === 'stateless' || (this.isOpen && !this.stateful)) return;
    const [id = '', ...others] = [given].flat().flatMap((value) => value.split(', '));
    const session = others.every((other) => other === id) ? id : ([given].flat()[0] as string);
    this.sessionHeaders['mcp-session-id'] = this.postHeaders['mcp-session-id'] = session;
  }

  private async readJson(response: EgressResponse, id: number, deadline: Deadline): Promise<JsonObject> {
    let messages: JsonObject[] | null;
    try {
      const chunks: Buffer[] = [];
      await this.answers.read(response, (chunk) => chunks.push(chunk));
      const body = Buffer.concat(chunks);
      messages = parseMessages(new TextDecoder().decode(body)) ?? mislabelledEvents(body);
    } catch (error) {
      throw this.link.translate(error, deadline, true);
    }
    const answer = messages?.find((message) => answers(message, id));
    if (answer) return answer;
    const problem = messages ? 'holds no answer to the request' : 'is not readable as JSON';
    throw deadline.failure('protocol', `The server's reply (HTTP ${response.status}) ${problem}.`, 'unknown');
  }

  /** Reads until the answer comes. A stream that ends early is resumed by GET, which never repeats the request. */
  private async follow(first: EgressResponse, stream: AnswerStream): Promise<JsonObject> {
    const { deadline } = stream;
    for (let response = first, idle = 0; ;) {
      const before = stream.lastEventId;
      const broken = await this.readEvents(response, stream).catch((error: unknown) => {
        if (error instanceof McpFailure && error.kind === 'unreachable') return error;
        throw error;
      });
      if (stream.answer) return stream.answer;
      const lost = broken ?? deadline.failure('protocol', "The server's stream ended without an answer.", 'unknown');
      idle = stream.lastEventId === before && stream.retryMs === undefined ? idle + 1 : 0;
      const pauseMs = Math.max(MIN_RETRY_MS, stream.retryMs ?? 0);
      if (this.era === 'stateless' || !stream.lastEventId) throw lost;
      if (idle >= MAX_IDLE_RESUMES || pauseMs >= deadline.remainingIfSilentMs) throw lost;
      try {
        await sleep(pauseMs, undefined, { signal: deadline.signal });
        response = await this.get({ 'last-event-id': stream.lastEventId }, deadline, this.link.maxBytes - stream.bytes);
      } catch {
        // The request itself was delivered, so its outcome is `unknown` however the GET failed.
        if (deadline.signal?.aborted) throw deadline.ended('aborted', 'unknown');
        throw deadline.remainingMs <= 1 ? deadline.ended('timeout', 'unknown') : lost;
      }
    }
  }

  private async get(headers: Record<string, string>, deadline: Deadline, maxBytes: number): Promise<EgressResponse> {
    const all = { ...this.sessionHeaders, ...headers, accept: 'text/event-stream' };
    const response = await this.link.send({ method: 'GET', headers: all, cookies: this.cookies, deadline, maxBytes });
    if (isEventStream(response)) return response;
    response.discard();
    throw deadline.failure('protocol', 'The server offers no event stream.', 'unknown');
  }

  private async readEvents(response: EgressResponse, stream: AnswerStream): Promise<void> {
    const take = (data: string): void => {
      for (const message of (data && parseMessages(data)) || []) {
        if (stream.id !== null && answers(message, stream.id)) stream.answer ??= message;
        else this.onMessage(message, stream.id);
      }
    };
    const reader = new EventReader({
      onRetry: (retryMs) => (stream.retryMs = retryMs),
      onEvent: ({ id, data }) => {
        stream.lastEventId = id ?? stream.lastEventId;
        take(data);
      },
    });
    /** Set if the body is plain JSON under the media type of a stream. */
    let json: Buffer[] | undefined;
    try {
      await this.answers.read(response, (chunk) => {
        if (stream.bytes === 0 && chunk[0] === OPENING_BRACE) json = [];
        stream.bytes += chunk.length;
        if (json) json.push(chunk);
        else reader.feed(chunk);
        if (stream.answer) response.discard();
      });
      if (json) take(Buffer.concat(json).toString());
      else if (!stream.answer) reader.end();
    } catch (error) {
      if (!stream.answer) throw this.link.translate(error, stream.deadline, true);
    }
  }
}

/** The messages of an event stream that came under another media type. Null if it holds none. */
function mislabelledEvents(body: Buffer): JsonObject[] | null {
  const events: JsonObject[][] = [];
  const reader = new EventReader({ onEvent: ({ data }) => events.push(parseMessages(data) ?? []) });
  reader.feed(body);
  reader.end();
  return events.length > 0 ? events.flat() : null;
}

/** On a request's own response, an error with no id can only be its answer. */
function answers(message: JsonObject, id: number): boolean {
  return answeredId(message) === id || ((message['id'] ?? null) === null && message['error'] !== undefined);
}
