import { randomInt } from 'node:crypto';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import type { Asking } from './connection';
import { Deadline } from './deadline';
import { capabilitiesFor, type Elicitation } from './elicitation';
import { McpFailure } from './mcp-failure';
import { readOffers, type Offers } from './offers';
import { QuestionStream, type StreamOwner } from './question-stream';
import { resultOf } from './result-of';
import { offerRevisions, revisionIn } from './revisions';
import { readRpcError, rpcFailure } from './rpc-failure';
import { SdkTransport } from './sdk-transport';
import type { Secrets } from './secrets';
import { ServerQuestions } from './server-questions';
import { SessionChecks } from './session-checks';
import { SessionRefusal, suspectSession } from './session-refusal';
import type { Wire, WireRequest } from './wire';

const CLIENT_INFO = { name: 'toolgate', version: '1' };
const MODERN_VERSION = '2026-07-28';
/** What revision 2026-07-28 sends with every request in place of a handshake. */
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': MODERN_VERSION,
  'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
};
const CAPABILITIES_KEY = 'io.modelcontextprotocol/clientCapabilities';
const CANCEL_TIMEOUT_MS = 2000;
/** How much of a server's instructions is kept. It is well above what a model is given, so that cleaning has room. */
const MAX_INSTRUCTIONS_LENGTH = 65_536;
/** The client is never shown a tool's schema, and its default validator is slow to build. */
const CLIENT_OPTIONS = {
  jsonSchemaValidator: {
    getValidator(): never {
      throw new Error('The MCP client validates no schema');
    },
  },
};

/** The SDK insists on these in an answer to `initialize`. Small servers leave them out, and only the revision matters. */
const UNREAD_BY_SDK = { capabilities: {}, serverInfo: { name: '', version: '' } };

/** A server without sessions tells cancellations apart by id alone, so each process counts from its own start. */
let lastId = randomInt(2 ** 20, 2 ** 30);

export interface SessionRequest extends Pick<WireRequest, 'deadline' | 'headers' | 'beforeSend'> {
  /** The members of `params` other than `_meta`, as JSON text without the braces. */
  members: string;
  meta?: JsonObject;
  onProgress?: (params: JsonObject) => void;
  asking?: Asking;
}

export interface SessionOwner extends StreamOwner {
  readonly secrets: Secrets;
  readonly elicitation?: Elicitation;
  /** The revision that the server last took in `initialize`. */
  revision?: string;
  /** What its latest handshake offered. */
  offers?: Offers;
  toolsChanged(): void;
}

/** A wire on which the revision has been agreed. Requests are written as text, so that arguments and results stay exact. */
export class Session {
  modern = false;
  offers = readOffers({});
  /** Told of each notice that belongs to no request. */
  readonly listeners = new Set<(method: string, params: JsonObject) => void>();
  /** What the server says about the use of its tools, as it came. */
  instructions: string | null = null;
  /** When the handshake began, by `performance.now`. */
  readonly openedAt = performance.now();
  readonly checks: SessionChecks;
  /** Set once the server has shown that it does not know this session. */
  stale = false;
  private sdk: SdkTransport | undefined;
  private used = false;
  private openRequests = 0;
  private answeredAt = this.openedAt;
  private readonly unacknowledged = new Set<() => void>();
  private readonly progress = new Map<unknown, (params: JsonObject) => void>();
  private readonly cancellations = new Set<Promise<void>>();
  private readonly questions: ServerQuestions;
  private questionStream: QuestionStream | undefined;

  constructor(
    private readonly wire: Wire,
    private readonly owner: SessionOwner,
    readonly overHttp: boolean,
  ) {
    this.checks = new SessionChecks(this, wire.holdsStream === true);
    this.questions = new ServerQuestions(wire, () => owner.elicitation !== undefined && wire.stateful);
    wire.onMessage = (message, inReplyTo) => this.receive(message, inReplyTo);
  }

  get stateful(): boolean {
    return this.wire.stateful;
  }

  get usable(): boolean {
    return !this.stale && !this.wire.closed;
  }

  /** The time since the last answer. Zero while a request is open. */
  get idleMs(): number {
    return this.openRequests > 0 ? 0 : performance.now() - this.answeredAt;
  }

  /** The handshake of revisions 2024-11-05 to 2025-11-25. */
  async initialize(deadline: Deadline): Promise<void> {
    const client = new Client(CLIENT_INFO, {
      ...CLIENT_OPTIONS,
      capabilities: capabilitiesFor(this.owner.elicitation),
    });
    let answer: JsonObject | undefined;
    this.sdk = new SdkTransport(this.wire, deadline, async (request) => {
      const result = await offerRevisions(this.owner, (protocolVersion) => {
        const text = stringifyJson({ ...request, params: { ...request.params, protocolVersion } });
        return this.roundTrip({ id: Number(request.id), text, deadline });
      });
      answer = resultOf('initialize', result, deadline);
      return { protocolVersion: revisionIn(answer), ...UNREAD_BY_SDK };
    });
    try {
      await client.connect(this.sdk, { timeout: deadline.remainingMs + 1000 });
    } catch (error) {
      if (error instanceof McpFailure || error instanceof ToolgateError || !answer) throw error;
      const version = answer['protocolVersion'];
      const problem =
        typeof version === 'string' && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)
          ? `chose the MCP revision '${this.owner.secrets.quote(version, 40)}', which is not supported`
          : 'gave an answer to initialize that is not valid';
      throw deadline.failure('protocol', `The server ${problem}.`, 'not_sent');
    }
    this.opened(answer ?? {});
  }

  /** Asks whether the server speaks revision 2026-07-28. */
  async discover(deadline: Deadline): Promise<void> {
    this.modern = true;
    this.wire.setProtocolVersion?.(MODERN_VERSION);
    const answer = await this.request('server/discover', { members: '', deadline });
    const { supportedVersions } = answer;
    if (!Array.isArray(supportedVersions) || !supportedVersions.includes(MODERN_VERSION)) {
      throw deadline.failure('protocol', `The server does not speak MCP revision ${MODERN_VERSION}.`, 'not_sent');
    }
    this.opened(answer);
  }

  async request(method: string, request: SessionRequest): Promise<JsonObject> {
    const { members, deadline, beforeSend, onProgress, asking } = request;
    const id = (lastId = (lastId % (2 ** 31 - 1)) + 1);
    let { meta, headers } = request;
    let begun = false;
    if (onProgress) {
      meta = { ...meta, progressToken: id };
      this.progress.set(id, (params) => {
        begun = true;
        onProgress(params);
      });
    }
    if (deadline.step === 'call') {
      const ask: Asking['ask'] | undefined =
        asking &&
        ((params, withdrawn) => {
          begun = true;
          return asking.ask(params, withdrawn);
        });
      this.questions.callBegan(id, ask);
    }
    if (this.modern) {
      const capabilities = capabilitiesFor(asking?.modes ?? this.owner.elicitation);
      meta = Object.assign({}, meta, MODERN_META, { [CAPABILITIES_KEY]: capabilities });
      headers = Object.assign({ 'mcp-method': method }, headers);
    }
    const params = meta ? `${members}${members && ','}"_meta":${stringifyJson(meta)}` : members;
    const text = `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":{${params}}}`;
    this.openRequests++;
    try {
      return resultOf(method, await this.roundTrip({ id, text, deadline, headers, beforeSend }), deadline);
    } catch (error) {
      // A tool that has reported progress, or has asked, was not turned away, whatever its error says.
      if (begun && error instanceof SessionRefusal) throw new McpFailure(error.message, error);
      if (error instanceof McpFailure && (error.delivery === 'unknown' || deadline.step === 'listing'))
        this.abandon(id, error);
      throw error;
    } finally {
      this.used = true;
      this.openRequests--;
      this.progress.delete(id);
      this.questions.callEnded(id);
    }
  }

  /** Call it before a call that may be asked about. Never rejects. */
  hearQuestions(): Promise<void> | undefined {
    if (this.modern || !this.owner.elicitation) return undefined;
    return (this.questionStream ??= new QuestionStream(this.wire, this.owner)).open();
  }

  /**
   * Listens for notices until the signal fires or the server stops. It never reconnects. `filter` names those that are
   * wanted, in revision 2026-07-28.
   */
  async listen(
    signal: AbortSignal,
    onOpen: () => void,
    filter: JsonObject = { toolsListChanged: true },
  ): Promise<void> {
    const deadline = new Deadline('listing', Infinity, signal);
    if (this.modern) {
      this.unacknowledged.add(onOpen);
      const members = `"notifications":${stringifyJson(filter)}`;
      await this.request('subscriptions/listen', { members, deadline }).finally(() =>
        this.unacknowledged.delete(onOpen),
      );
    } else if (this.wire.listen) {
      await this.wire.listen(deadline, onOpen);
    } else {
      onOpen();
      await deadline.wait(new Promise(() => undefined), 'not_sent');
    }
  }

  /** Never rejects. */
  async close(): Promise<void> {
    this.questionStream?.close();
    await Promise.all(this.cancellations);
    await this.wire.close();
  }

  private async roundTrip(request: WireRequest): Promise<Json | undefined> {
    const { result, error } = await this.wire.request(request);
    this.answeredAt = performance.now();
    if (error === undefined || error === null) return result;
    const { code, message, data } = readRpcError(error);
    const failure = rpcFailure({ code, message, data }, request.deadline, this.owner.secrets);
    throw suspectSession(failure, { code, words: message, answered: true, inSession: this.stateful });
  }

  /** Tells the server that nobody waits for a request. In revision 2026-07-28 over HTTP, closing the response has said so. */
  private abandon(requestId: number, { kind }: McpFailure): void {
    if ((this.modern && this.overHttp) || !['timeout', 'aborted', 'too_large'].includes(kind) || !this.usable) return;
    const text = JSON.stringify({
      jsonrpc: '2.0',
      method: 'notifications/cancelled',
      params: { requestId, reason: kind },
    });
    const sent = this.wire
      .post(text, new Deadline('handshake', CANCEL_TIMEOUT_MS))
      .catch(() => undefined)
      .finally(() => this.cancellations.delete(sent));
    this.cancellations.add(sent);
  }

  private opened({ capabilities, instructions }: JsonObject): void {
    this.wire.opened?.();
    if (typeof instructions === 'string' && instructions.trim() !== '') {
      // A slice would keep the whole answer in memory.
      this.instructions = Buffer.from(instructions.slice(0, MAX_INSTRUCTIONS_LENGTH)).toString();
    }
    this.owner.offers = this.offers = readOffers(capabilities);
  }

  private receive(message: JsonObject, inReplyTo: number | null): void {
    const { id, method, params } = message;
    if (id !== undefined) {
      if (method !== 'elicitation/create' || !this.questions.receive(message, inReplyTo)) this.sdk?.deliver(message);
    } else if (method === 'notifications/cancelled' && isJsonObject(params)) {
      this.questions.withdraw(params['requestId'], inReplyTo);
    } else if (method === 'notifications/progress' && isJsonObject(params)) {
      const { progressToken, ...progress } = params;
      // Some servers give a number back as a string.
      this.progress.get(typeof progressToken === 'string' ? Number(progressToken) : progressToken)?.(progress);
    } else if (method === 'notifications/subscriptions/acknowledged') {
      for (const onOpen of this.unacknowledged) onOpen();
      this.unacknowledged.clear();
    } else if (typeof method === 'string') {
      // Some servers announce their tools to each new session, which is no change.
      if (method === 'notifications/tools/list_changed' && (this.used || inReplyTo !== null)) this.owner.toolsChanged();
      for (const listener of this.listeners) listener(method, isJsonObject(params) ? params : {});
    }
  }
}
