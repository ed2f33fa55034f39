import { INVALID_REQUEST, type RequestId } from '@modelcontextprotocol/server';
import { Inject, Injectable } from '@nestjs/common';
import { newDatedId, ToolgateError } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/exact-json';
import type { Elicitation } from '@toolgate/mcp-transport';
import { RunEngine } from '@toolgate/runs';
import { scopeOf } from '@toolgate/tool-call';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { OriginGuard } from '../../http/origin-guard';
import type { Settings } from '../../platform/settings';
import { SETTINGS } from '../../platform/tokens';
import { TenantLimits } from '../../policy-link/limits/tenant-limits';
import { Principals } from '../shared/principals';
import { readQuestionId } from '../shared/question-views';
import { askProtocol, type Answer } from './ask-protocol';
import { clientElicitation } from './client-capabilities';
import { ClientWaits } from './client-waits';
import { HANDLERS } from './handlers';
import { Listeners } from './listeners';
import { readAccepted, readBodyText, type Accepted } from './media-types';
import { readMessages, type Message } from './read-message';
import { RpcError, rpcErrors, rpcEvent } from './rpc-errors';
import { RunningCalls } from './running-calls';
import { newSessionId, SESSION_HEADER, sessionIdOf } from './session-id';
import { reachedSources, ToolRequest, type ToolResult } from './tool-request';

/** A larger body counts against the limits before it is parsed. A smaller one counts only if it reaches a source. */
const SMALL_BODY_BYTES = 65_536;
const PRIVATE = { 'cache-control': 'private, no-store' };

/** Its `message` is a list for a batch. */
type Reply = Omit<Answer, 'message'> & { readonly message?: object; readonly session?: string };

/** The HTTP request that a message came in. */
interface Arrival {
  readonly exchange: HttpExchange;
  /** Null stands for all the sources that the key reaches. */
  readonly label: string | null;
  readonly accepted: Accepted;
  /** Whether the message has been counted against the limits already. */
  readonly admitted: boolean;
  readonly inBatch: boolean;
}

@Injectable()
export class McpService {
  private readonly guard: OriginGuard;
  private readonly running = new RunningCalls();

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly principals: Principals,
    private readonly admission: Admission,
    private readonly limits: TenantLimits,
    private readonly engine: RunEngine,
    private readonly listeners: Listeners,
    private readonly waits: ClientWaits,
  ) {
    this.guard = new OriginGuard(settings);
  }

  async answer(exchange: HttpExchange, label: string | null): Promise<void> {
    this.checkAddress(exchange, label);
    if (wantsNotices(exchange)) return this.listeners.listen(this.requestOf(exchange, label), exchange);
    if (exchange.reply.request.method !== 'POST') return answerProbe(exchange);
    const accepted = readAccepted(exchange.header('accept'));
    const admitted = exchange.bytes.length > SMALL_BODY_BYTES;
    const arrival = { exchange, label, accepted, admitted, inBatch: false };
    let batch: Message[] | undefined;
    const read = async (): Promise<void> => {
      const body = readMessages(readBodyText(exchange));
      if (Array.isArray(body)) batch = body;
      else send(arrival, await this.answerMessage(arrival, body));
    };
    await (admitted ? this.admission.admit(exchange, read) : read());
    if (batch) send(arrival, await this.answerBatch(arrival, batch));
  }

  /** In order, each message as a request of its own. One that fails does not take the answers of the others with it. */
  private async answerBatch(whole: Arrival, batch: Message[]): Promise<Reply> {
    const { exchange, accepted } = whole;
    const arrival: Arrival = { ...whole, accepted: { ...accepted, stream: 'no' }, admitted: false, inBatch: true };
    const answers: object[] = [];
    for (const message of batch) {
      exchange.signal.throwIfAborted();
      exchange.runId = newDatedId('run');
      const id = message.envelope.id as RequestId | undefined;
      const answer = await this.answerMessage(arrival, message).then(
        (answered) => answered.message && { ...answered.message, id: id ?? null },
        (error: unknown) => {
          if (!(error instanceof ToolgateError)) throw error;
          return rpcErrors(id ?? null).body(error);
        },
      );
      if (answer) answers.push(answer);
    }
    return answers.length > 0 ? { status: 200, message: answers } : { status: 202 };
  }

  private async answerMessage(arrival: Arrival, message: Message): Promise<Reply> {
    const { exchange, label, accepted, admitted, inBatch } = arrival;
    const { id, method } = message.envelope;
    if (method === undefined && readQuestionId(id)) {
      await this.waits.takeResponse(scopeOf(this.requestOf(exchange, label).principal), message.envelope);
      return { status: 202 };
    }
    const answer = await askProtocol(exchange.reply.request.headers, message.envelope);
    const { legacy, status, lastEvent } = answer;
    if (lastEvent !== undefined) {
      if (inBatch) throw new RpcError(INVALID_REQUEST, "A batch cannot hold 'subscriptions/listen'.");
      exchange.errors = rpcErrors(id as RequestId);
      await this.listeners.listenFor(this.requestOf(exchange, label), exchange, message, lastEvent);
      return { status };
    }
    if (status < 300 && method === 'notifications/cancelled') this.running.cancel(exchange, message.params.requestId);

    const isHandshake = method === 'initialize' || method === 'server/discover';
    const empty = answer.message?.result as ToolResult | undefined;
    const handler = HANDLERS.get(method);
    if (!isJsonObject(empty) || !(isHandshake || handler)) return answer;

    if (!inBatch) exchange.errors = rpcErrors(id as RequestId);
    // A client with a handshake is asked on its request's stream.
    const mayAsk = !legacy || isHandshake || accepted.stream !== 'no';
    const elicitation = mayAsk ? clientElicitation(exchange, message, legacy) : undefined;
    const request = this.requestOf(exchange, label, elicitation);
    let result: ToolResult = {};
    const work = async (): Promise<void> => {
      const handled = { request, exchange, message, legacy, stream: accepted.stream, listeners: this.listeners };
      const handle = async (): Promise<ToolResult> => (await handler?.(handled)) ?? {};
      result = await (inBatch ? handle() : this.running.during(exchange, id, handle));
    };
    if (isHandshake) {
      await this.limits.countHandshake(exchange.policy);
      result = { instructions: await request.instructions() };
    } else {
      await (admitted ? work() : this.admission.admit(exchange, work));
    }
    const _meta = (empty._meta ?? result._meta) && { ...empty._meta, ...result._meta };
    // A request for input has none of the fields of the result that it puts off.
    const whole = { ...(result.resultType === undefined && empty), ...result, _meta };
    const session = method === 'initialize' ? newSessionId(elicitation) : undefined;
    return { status, message: { ...answer.message, result: whole }, session };
  }

  private requestOf(exchange: HttpExchange, label: string | null, elicitation?: Elicitation): ToolRequest {
    return new ToolRequest(this.engine, this.principals, this.settings, this.waits, exchange, label, elicitation);
  }

  private checkAddress(exchange: HttpExchange, label: string | null): void {
    this.guard.check(exchange.header('host'), exchange.header('origin'));
    if (label !== null && !reachedSources(exchange.policy).some((source) => source.label === label)) {
      throw new ToolgateError('not_found', `This key reaches no source '${label}'.`);
    }
  }
}

/** A client of HTTP+SSE also begins with a GET, but has made no handshake. It would wait on the stream for ever. */
function wantsNotices(exchange: HttpExchange): boolean {
  return exchange.reply.request.method === 'GET' && sessionIdOf(exchange) !== undefined;
}

/** A 405 is how MCP tells a client that there is no stream to listen to, and no session to end. */
function answerProbe(exchange: HttpExchange): void {
  if (exchange.reply.request.method === 'OPTIONS') return exchange.openStream(204, { allow: 'POST' }).end();
  void exchange.reply.header('allow', 'POST');
  throw new ToolgateError(
    'method_not_allowed',
    'The MCP endpoint takes POST, and GET with the Mcp-Session-Id of a handshake.',
  );
}

function send({ exchange, accepted }: Arrival, { status, message, session }: Reply): void {
  if (session) exchange.reply.raw.setHeader(SESSION_HEADER, session);
  if (!message && exchange.stream) exchange.stream.end();
  else if (!message) exchange.openStream(status, {}).end();
  else if (exchange.stream || (status === 200 && !accepted.json)) exchange.events.end(rpcEvent(message));
  else exchange.sendJson(message, status, PRIVATE);
}
