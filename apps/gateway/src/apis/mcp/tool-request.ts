import { setTimeout as sleep } from 'node:timers/promises';
import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { invalidField, ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import { keyReaches } from '@toolgate/decision';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import type { Elicitation } from '@toolgate/mcp-transport';
import { mayOwnName } from '@toolgate/naming';
import type { RunEngine, ToolListing, ToolsRequest } from '@toolgate/runs';
import {
  instructionsText,
  SEARCH_NAME,
  isAsking,
  scopeOf,
  UnknownPause,
  type AskingCall,
  type CallState,
  type OfferedTool,
  type Policy,
  type Principal,
  type SourceInstructions,
  type SourceItems,
  type SourceRequest,
} from '@toolgate/tool-call';
import { callContext } from '../../auth/call-context';
import type { HttpExchange } from '../../http/http-exchange';
import type { Settings } from '../../platform/settings';
import type { Principals } from '../shared/principals';
import { readRunHeaders } from '../shared/run-headers';
import { inputRequired } from './ask-client';
import { askToConnect, connectedResult, connectTool, connectToolName, elicitedAction } from './ask-to-connect';
import { callToolResult } from './call-tool-result';
import { checkMirroredHeaders } from './check-mirrored-headers';
import { foundDefinitions, innerCall, listedTools } from './deferred-tools';
import { requireCapabilities, takesTasks } from './client-capabilities';
import type { ClientWaits } from './client-waits';
import { ItemAddresses } from './item-addresses';
import { listedAppTool, listedTool } from './listed-tool';
import type { Accepted } from './media-types';
import { progressSender } from './progress-sender';
import type { Message } from './read-message';
import { RpcError } from './rpc-errors';
import type { Tasks } from './tasks';

/** These headers are refused: they need a run with a journal, which a single call does not have. */
const RUN_HEADERS = ['Idempotency-Key', 'x-toolgate-run', 'x-toolgate-include'];
const MAX_USER_LENGTH = 512;
/** Clients give a handshake as little as 10 s. A listing that takes longer goes on, for their `tools/list`. */
const INSTRUCTIONS_WAIT_MS = 5000;
/** How long a call waits for a user who has agreed to open a link. Clients give a call a minute. */
const CONNECT_WAIT_MS = 45_000;
const CONNECT_POLL_MS = 1000;

export type ToolResult = JsonObject & { _meta?: JsonObject };

/** The resource or prompt that a call is for, in place of a tool. */
export interface CalledItem extends Required<Pick<ToolsRequest, 'item'>> {
  readonly label: string;
  resultOf(state: Exclude<CallState, AskingCall>): ToolResult;
}

const hasLink = (error: unknown): error is ToolgateError => error instanceof ToolgateError && !!error.connectUrl;

/** A source that is down, or not connected, must not cost a task its approval. */
function requireListed(tool: OfferedTool | undefined, { labels, warnings }: ToolListing): void {
  if (!tool && labels.length === 0 && warnings.length > 0)
    throw new ToolgateError('discovery_failed', warnings.join(' '));
}

export function reachedSources({ snapshot, key }: Policy): SourcePolicy[] {
  return snapshot.sources.filter(({ label }) => keyReaches(key, label));
}

/** One request of a client: over the source `label`, or with null over all that the key reaches. */
export class ToolRequest {
  readonly principal: Principal;
  /** As of the request's arrival, or of the latest `updatePolicy`. */
  policy: Policy;
  private readonly options: Pick<ToolsRequest, 'context' | 'waitUntil'>;

  constructor(
    private readonly engine: RunEngine,
    principals: Principals,
    private readonly settings: Settings,
    private readonly waits: ClientWaits,
    private readonly exchange: HttpExchange,
    private readonly label: string | null,
    elicitation: Elicitation | undefined,
  ) {
    const unserved = RUN_HEADERS.find((name) => exchange.header(name.toLowerCase()) !== undefined);
    if (unserved) throw invalidField(unserved, 'the MCP endpoint does not take this header');
    const user = exchange.header('x-toolgate-user');
    if (user && user.length > MAX_USER_LENGTH) {
      throw invalidField('x-toolgate-user', `at most ${MAX_USER_LENGTH} characters`);
    }
    const { waitUntil } = readRunHeaders(exchange, settings.TOOLGATE_MAX_WAIT_SECONDS);
    this.options = { context: callContext(exchange, 'mcp', { user }), waitUntil };
    this.principal = principals.of(exchange, this.options.context.user, elicitation);
    this.policy = exchange.policy;
  }

  get addresses(): ItemAddresses {
    return new ItemAddresses(this.policy, this.label);
  }

  async updatePolicy(): Promise<void> {
    this.policy = await this.principal.policy();
  }

  /** The sources that the URL serves to this key. */
  sources(): SourcePolicy[] {
    return reachedSources(this.policy).filter(({ label }) => label === (this.label ?? label));
  }

  /** With `optional`, a source that fails is left out even if it is the only one. */
  items(wanted: (source: SourcePolicy) => boolean, optional = this.label === null): SourceItems {
    const sources = this.sources()
      .filter(wanted)
      .map(({ label }) => ({ label, param: 'source', optional, skipIfDenied: optional }));
    return this.engine.items(this.principal, { ...this.options, sources, unprefixed: true }, this.exchange);
  }

  /** A source that is slow or down gives none. Its failure is told when the client lists tools. */
  async instructions(): Promise<string | undefined> {
    const request = this.over(() => true);
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<[]>((resolve) => (timer = setTimeout(resolve, INSTRUCTIONS_WAIT_MS, [])));
    const of = async (source: SourceRequest): Promise<readonly SourceInstructions[]> => {
      try {
        const one = { ...request, sources: [source] };
        return (await this.engine.listTools(this.principal, one, this.exchange)).instructions;
      } catch (error) {
        if (error instanceof ToolgateError) return [];
        throw error;
      }
    };
    const found = await Promise.all(request.sources.map((source) => Promise.race([of(source), late]))).finally(() =>
      clearTimeout(timer),
    );
    return this.label === null ? instructionsText(found.flat()) : found.flat()[0]?.text;
  }

  async list(): Promise<ToolResult> {
    const request = this.over(() => true);
    const listing = await this.engine.listTools(this.principal, request, this.exchange).catch((error: unknown) => {
      if (this.label === null || !hasLink(error)) throw error;
      return { warnings: [error.message], unconnected: [{ label: this.label }] };
    });
    const warnings = [...listing.warnings];
    const { label: only, addresses } = this;
    const asListed = (tool: OfferedTool): object =>
      only === null
        ? listedTool(tool)
        : listedAppTool(tool, (own) => addresses.isVisible({ kind: 'resource', label: only, own }));
    const tools = 'tools' in listing ? listedTools(listing, asListed) : [];
    for (const { label } of listing.unconnected) tools.push(connectTool(label, request.unprefixed));
    return warnings.length === 0 ? { tools } : { tools, _meta: { 'toolgate/warnings': warnings } };
  }

  /** A call to a source that the user has to connect is answered with a link, before anything is judged or sent. */
  async call(given: Message, legacy: boolean, stream: Accepted['stream'], item?: CalledItem): Promise<ToolResult> {
    const { exchange } = this;
    const message = !item && this.sources().some(({ defer_loading }) => defer_loading) ? innerCall(given) : given;
    const { params } = message;
    const until = elicitedAction(params) === 'accept' ? performance.now() + CONNECT_WAIT_MS : 0;
    for (;;) {
      try {
        const standsFor = item ? undefined : this.standsFor(params.name as string);
        return await (standsFor ? this.checkConnected(standsFor) : this.callTool(message, legacy, stream, item));
      } catch (error) {
        if (!hasLink(error)) throw error;
        const revision = exchange.header('mcp-protocol-version');
        if (exchange.mayWaitUntil(until) <= 0) return askToConnect(error, params, { legacy, revision, isTool: !item });
        await sleep(CONNECT_POLL_MS);
      }
    }
  }

  tasks(): Tasks {
    const { engine, principal, exchange, label } = this;
    return this.waits.tasks({
      scope: scopeOf(principal),
      label,
      call: async ({ name, argumentsText, context }, from) => {
        const request = { ...this.over((each) => mayOwnName(each, name)), context };
        const call = { name, arguments: argumentsText, parent: exchange.span, outlivesClient: true, ...from };
        return (await engine.callTool(principal, request, { ...call, onListed: requireListed }, exchange)).state;
      },
      resultOf: (result) => callToolResult(result, false, this.addresses),
    });
  }

  /** The source whose tools `name` stands in for until the user connects it, if it is such a name. */
  private standsFor(name: string): string | undefined {
    const { label: only, exchange } = this;
    const { snapshot, key } = exchange.policy;
    return snapshot.sources.find(
      ({ label, user_credential }) =>
        user_credential === 'connection' &&
        (only ?? label) === label &&
        name === connectToolName(label, only !== null) &&
        keyReaches(key, label),
    )?.label;
  }

  private async checkConnected(label: string): Promise<ToolResult> {
    const request = { ...this.options, sources: [{ label, param: 'source' }], unprefixed: true };
    await this.engine.listTools(this.principal, request, this.exchange);
    return connectedResult(label);
  }

  private async callTool(
    message: Message,
    legacy: boolean,
    stream: Accepted['stream'],
    called: CalledItem | undefined,
  ): Promise<ToolResult> {
    const { exchange } = this;
    const { params, argumentsText, unwrapped } = message;
    const name = called?.item.name ?? (params.name as string);
    const { progressToken: token, traceparent } = isJsonObject(params._meta) ? params._meta : {};
    const searches = !called && name === SEARCH_NAME;
    let offered: OfferedTool | undefined;
    let slow: NodeJS.Timeout | undefined;
    const call = {
      name,
      arguments: argumentsText,
      ...this.waits.asking(scopeOf(this.principal), exchange, params, legacy),
      onProgress: token === undefined || stream === 'no' ? undefined : progressSender(exchange, token),
      parent: typeof traceparent === 'string' ? traceparent : exchange.span,
      onListed: (tool: OfferedTool | undefined, { unconnected: [missing] }: ToolListing): void => {
        if (!tool && missing && !searches) throw missing.error;
        offered = tool;
        if (tool && !legacy && !unwrapped) checkMirroredHeaders(exchange, tool.definition.parameters, argumentsText);
        if (stream !== 'named') return;
        // A slow answer becomes a stream, whose comments keep proxies from cutting it.
        slow = setTimeout(() => exchange.events, this.settings.TOOLGATE_KEEP_ALIVE_SECONDS * 1000);
      },
    };
    const request = called
      ? { ...this.options, sources: [{ label: called.label, param: 'source' }], unprefixed: true, item: called.item }
      : this.over((label) => searches || mayOwnName(label, name));
    const { state, listing } = await this.engine
      .callTool(this.principal, request, call, exchange)
      .catch((error: unknown) => {
        throw error instanceof UnknownPause ? new RpcError(INVALID_PARAMS, error.message, 200) : error;
      })
      .finally(() => clearTimeout(slow));
    if (isAsking(state)) return inputRequired(state);
    if (!legacy) requireCapabilities(state, message);
    if (called) return called.resultOf(state);
    if (searches && !offered)
      return { ...callToolResult(state, legacy, this.addresses), ...foundDefinitions(state, listing) };
    if (!offered && state.summary.decision === 'denied') throw this.noSuchTool(name, listing);
    if (state.state === 'held' && takesTasks(message)) {
      const { label, options } = this;
      return this.tasks().create({
        label,
        name,
        argumentsText,
        context: options.context,
        approvalId: state.approval.id,
      });
    }
    return callToolResult(state, legacy, this.addresses);
  }

  private over(wanted: (label: string) => boolean): ToolsRequest {
    const { label } = this;
    const sources =
      label === null
        ? this.sources()
            .filter((source) => wanted(source.label))
            .map((source) => ({ label: source.label, param: 'source', optional: true, skipIfDenied: true }))
        : [{ label, param: 'source' }];
    return { ...this.options, sources, unprefixed: label !== null };
  }

  /** The error is the same for a hidden tool as for one that does not exist. */
  private noSuchTool(name: string, { labels, warnings }: ToolListing): ToolgateError {
    if (labels.length === 0 && warnings.length > 0) return new ToolgateError('discovery_failed', warnings.join(' '));
    return new RpcError(INVALID_PARAMS, `Unknown tool: ${name.slice(0, 256)}`, 200);
  }
}
