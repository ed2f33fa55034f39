import type { RequestId } from '@modelcontextprotocol/server';
import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { RunEngine } from '@toolgate/runs';
import { Authenticator } from '../../auth/authenticator';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import type { Settings } from '../../platform/settings';
import { SETTINGS } from '../../platform/tokens';
import { askProtocol } from './ask-protocol';
import { OriginGuard } from './origin-guard';
import { readMessage } from './read-message';
import { rpcErrors, rpcEvent } from './rpc-errors';
import { RunningCalls } from './running-calls';
import { reachedSources, ToolRequest, type ToolResult } from './tool-request';

/** A larger body counts against the limits before it is parsed. A smaller one counts only if it is for tools. */
const SMALL_BODY_BYTES = 65_536;

type Admit = (work: () => Promise<void>) => Promise<void>;

interface EmptyAnswer {
  id: RequestId;
  result?: ToolResult;
}

@Injectable()
export class McpService {
  private readonly guard: OriginGuard;
  private readonly running = new RunningCalls();

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly authenticator: Authenticator,
    private readonly admission: Admission,
    private readonly engine: RunEngine,
  ) {
    this.guard = new OriginGuard(settings);
  }

  /** A null `label` stands for all the sources that the key reaches. */
  async answer(exchange: HttpExchange, label: string | null): Promise<void> {
    this.checkAddress(exchange, label);
    const admit: Admit = (work) => this.admission.admit(exchange, work);
    if (exchange.bytes.length <= SMALL_BODY_BYTES) return this.serve(exchange, label, admit);
    return admit(() => this.serve(exchange, label, (work) => work()));
  }

  private async serve(exchange: HttpExchange, label: string | null, admit: Admit): Promise<void> {
    const message = readMessage(exchange.readText());
    const { method } = message.envelope;
    const { legacy, status, contentType, text } = await askProtocol(exchange.reply.request.headers, message.envelope);
    if (status === 202 && method === 'notifications/cancelled') this.running.cancel(exchange, message.params.requestId);

    const forTools = status === 200 && (method === 'tools/list' || method === 'tools/call');
    const answer = forTools ? (JSON.parse(text) as EmptyAnswer) : undefined;
    if (!answer?.result)
      return exchange.openStream(status, contentType ? { 'content-type': contentType } : {}).end(text);

    const { id, result: empty } = answer;
    exchange.errors = rpcErrors(id);
    return admit(async () => {
      const request = new ToolRequest(this.engine, this.authenticator, this.settings, exchange, label);
      const result = await (method === 'tools/list'
        ? request.list()
        : this.running.during(exchange, id, () => request.call(message, legacy)));
      const _meta = (empty._meta ?? result._meta) && { ...empty._meta, ...result._meta };
      const whole = { ...answer, result: { ...empty, ...result, _meta } };
      if (exchange.stream) exchange.stream.end(rpcEvent(whole));
      else exchange.sendJson(whole, 200, { 'cache-control': 'private, no-store' });
    });
  }

  private checkAddress(exchange: HttpExchange, label: string | null): void {
    this.guard.check(exchange.header('host'), exchange.header('origin'));
    if (label !== null && !reachedSources(exchange).some((source) => source.label === label)) {
      throw new ToolgateError('not_found', `This key reaches no source '${label}'.`);
    }
    if (exchange.reply.request.method !== 'POST') {
      void exchange.reply.header('allow', 'POST');
      throw new ToolgateError('method_not_allowed', 'The MCP endpoint keeps no sessions, and takes only POST.');
    }
  }
}
