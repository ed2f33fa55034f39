import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { invalidField, ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import { keyReaches } from '@toolgate/decision';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { mayOwnName } from '@toolgate/naming';
import type { Span } from '@toolgate/telemetry';
import { openToolset, type Caller, type CallRequest, type CallState, type Toolset } from '@toolgate/tool-call';
import type { Exchange } from '../http/exchange';
import type { Services } from '../open-services';
import { awaitDecision } from '../runs/await-decision';
import { callContext } from '../runs/call-context';
import { callerOf, scopeOf } from '../runs/caller-of';
import { readRunHeaders } from '../runs/run-headers';
import { RunLedger } from '../runs/run-ledger';
import type { Settings } from '../settings';
import { callToolResult } from './call-tool-result';
import { checkMirroredHeaders } from './check-mirrored-headers';
import { listedTool } from './listed-tool';
import { progressSender } from './progress-sender';
import type { Message } from './read-message';
import { RpcError } from './rpc-errors';

/** They belong to runs with a journal, which a single call does not have. */
const RUN_HEADERS = ['Idempotency-Key', 'x-toolgate-run', 'x-toolgate-include'];
const MAX_USER_LENGTH = 512;

export type ToolResult = JsonObject & { _meta?: JsonObject };

export function reachedSources({ grant: { snapshot, key } }: Exchange): SourcePolicy[] {
  return snapshot.sources.filter(({ label }) => keyReaches(key, label));
}

/** One `tools/list` or `tools/call`: over the source `label`, or with null over all that the key reaches. */
export class ToolRequest {
  private readonly caller: Caller;
  private readonly waitUntil: number;

  constructor(
    private readonly services: Services,
    private readonly settings: Settings,
    private readonly exchange: Exchange,
    private readonly label: string | null,
  ) {
    const unserved = RUN_HEADERS.find((name) => exchange.header(name.toLowerCase()) !== undefined);
    if (unserved) throw invalidField(unserved, 'the MCP endpoint does not take this header');
    const user = exchange.header('x-toolgate-user');
    if (user && user.length > MAX_USER_LENGTH) {
      throw invalidField('x-toolgate-user', `at most ${MAX_USER_LENGTH} characters`);
    }
    this.waitUntil = readRunHeaders(exchange, settings.TOOLGATE_MAX_WAIT_SECONDS).waitUntil;
    const context = callContext(exchange, 'mcp', { user });
    this.caller = callerOf(services, exchange, { context, model: null, prompt: () => null });
    // Without a conversation, nothing tells what the client has already read.
    if (context.conversation === null && reachedSources(exchange).some(({ untrusted }) => untrusted)) {
      this.caller.memory.recall({ called: [], tainted: true });
    }
  }

  async list(): Promise<ToolResult> {
    const toolset = await this.open(() => true);
    toolset.close();
    const warnings = [...toolset.warnings];
    const tools = toolset.tools.map(listedTool) as JsonObject[];
    return warnings.length === 0 ? { tools } : { tools, _meta: { 'toolgate/warnings': warnings } };
  }

  async call({ params, argumentsText }: Message, legacy: boolean): Promise<ToolResult> {
    const { exchange } = this;
    const name = params.name as string;
    const toolset = await this.open((label) => mayOwnName(label, name));
    try {
      const offered = toolset.tools.find(({ definition }) => definition.name === name);
      if (offered && !legacy) checkMirroredHeaders(exchange, offered.definition.parameters, argumentsText);
      const { progressToken: token, traceparent } = isJsonObject(params._meta) ? params._meta : {};
      const onProgress = token === undefined ? undefined : progressSender(exchange, token);
      const state = await this.settle(
        toolset,
        { name, arguments: argumentsText, signal: exchange.signal, onProgress },
        typeof traceparent === 'string' ? traceparent : exchange.span,
      );
      if (offered || state.summary.decision !== 'denied') return callToolResult(state, legacy);
      throw this.noSuchTool(name, toolset);
    } finally {
      toolset.close();
    }
  }

  private open(wanted: (label: string) => boolean): Promise<Toolset> {
    const { label, exchange } = this;
    const requests =
      label === null
        ? reachedSources(exchange)
            .filter((source) => wanted(source.label))
            .map((source) => ({ label: source.label, param: 'source', optional: true, skipIfDenied: true }))
        : [{ label, param: 'source' }];
    return openToolset(this.services.tools, this.caller, requests, { unprefixed: label !== null, attach: false });
  }

  /** Makes the call, waits for an approver as long as the request allows, and has it all on record. */
  private async settle(toolset: Toolset, request: CallRequest, parent: Span | string | undefined): Promise<CallState> {
    const { services, exchange } = this;
    const scope = scopeOf(exchange, this.caller.context);
    const ledger = new RunLedger(services, exchange, scope);
    const mayWait = (): number => exchange.mayWaitUntil(this.waitUntil);
    // A slow answer becomes a stream, whose comments keep proxies from cutting it.
    const slow = setTimeout(() => exchange.events, this.settings.TOOLGATE_KEEP_ALIVE_SECONDS * 1000);
    try {
      const state = await services.observer.call(parent, toolset, request, ledger.forCall(null));
      if (state.state !== 'held' || mayWait() <= 0) return state;
      const approvalId = state.approval.id;
      if (!(await awaitDecision(services.plane, { scope, runId: null, ids: [approvalId] }, mayWait))) return state;
      return await services.observer.call(parent, toolset, { ...request, approvalId }, ledger.forCall(null));
    } finally {
      clearTimeout(slow);
      await ledger.flush();
    }
  }

  /** The same for a hidden tool as for one that does not exist. */
  private noSuchTool(name: string, { labels, warnings }: Toolset): ToolgateError {
    if (labels.length === 0 && warnings.length > 0) return new ToolgateError('discovery_failed', warnings.join(' '));
    return new RpcError(INVALID_PARAMS, `Unknown tool: ${name.slice(0, 256)}`, 200);
  }
}
