import { setTimeout as sleep } from 'node:timers/promises';
import type { EgressResponse } from '@toolgate/egress';
import type { JsonObject } from '@toolgate/exact-json';
import { Deadline } from '../deadline';
import { McpFailure } from '../mcp-failure';
import { answeredId, parseMessages, type Wire, type WireRequest } from '../wire';
import { EventReader, isEventStream } from './event-reader';
import type { HttpLink } from './http-link';
import { LargeAnswers } from './large-answers';

const DELETE_TIMEOUT_MS = 2000;
const MIN_RETRY_MS = 50;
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

  async request({ id, text, deadline, headers, beforeSend }: WireRequest): Promise<JsonObject> {
    const response = await this.link.send({
      method: 'POST',
      headers: headers ? Object.assign(headers, this.postHeaders) : this.postHeaders,
      body: text,
      deadline,
      beforeSend,
      id,
      inSession: this.stateful,
    });
    const session = response.headers['mcp-session-id'];
    if (deadline.step === 'handshake' && this.era === 'handshake' && session && typeof session === 'string') {
      this.sessionHeaders['mcp-session-id'] = this.postHeaders['mcp-session-id'] = session;
    }
    return isEventStream(response)
      ? this.follow(response, { id, deadline, bytes: 0 })
      : this.readJson(response, id, deadline);
  }

  async post(text: string, deadline: Deadline): Promise<void> {
    (await this.link.send({ method: 'POST', headers: this.postHeaders, body: text, deadline })).discard();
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
    await this.link.send({ method: 'DELETE', headers: this.sessionHeaders, deadline }).then(
      (response) => response.discard(),
      () => undefined,
    );
  }

  private async readJson(response: EgressResponse, id: number, deadline: Deadline): Promise<JsonObject> {
    let messages: JsonObject[] | null;
    try {
      const chunks: Buffer[] = [];
      await this.answers.read(response, (chunk) => chunks.push(chunk));
      messages = parseMessages(new TextDecoder().decode(Buffer.concat(chunks)));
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
    const response = await this.link.send({ method: 'GET', headers: all, deadline, maxBytes });
    if (isEventStream(response)) return response;
    response.discard();
    throw deadline.failure('protocol', 'The server offers no event stream.', 'unknown');
  }

  private async readEvents(response: EgressResponse, stream: AnswerStream): Promise<void> {
    const reader = new EventReader({
      onRetry: (retryMs) => (stream.retryMs = retryMs),
      onEvent: ({ id, data }) => {
        stream.lastEventId = id ?? stream.lastEventId;
        for (const message of (data && parseMessages(data)) || []) {
          if (stream.id !== null && answers(message, stream.id)) stream.answer ??= message;
          else this.onMessage(message, stream.id !== null);
        }
      },
    });
    try {
      await this.answers.read(response, (chunk) => {
        stream.bytes += chunk.length;
        reader.feed(chunk);
        if (stream.answer) response.discard();
      });
      if (!stream.answer) reader.end();
    } catch (error) {
      if (!stream.answer) throw this.link.translate(error, stream.deadline, true);
    }
  }
}

/** On a request's own response, an error with no id can only be its answer. */
function answers(message: JsonObject, id: number): boolean {
  return answeredId(message) === id || ((message['id'] ?? null) === null && message['error'] !== undefined);
}
