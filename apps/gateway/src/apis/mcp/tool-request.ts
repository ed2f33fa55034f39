import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { invalidField, ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import { keyReaches } from '@toolgate/decision';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { mayOwnName } from '@toolgate/naming';
import type { RunEngine, ToolListing, ToolsRequest } from '@toolgate/runs';
import {
  instructionsText,
  type OfferedTool,
  type Principal,
  type SourceInstructions,
  type SourceRequest,
} from '@toolgate/tool-call';
import type { Authenticator } from '../../auth/authenticator';
import { callContext } from '../../auth/call-context';
import type { HttpExchange } from '../../http/http-exchange';
import type { Settings } from '../../platform/settings';
import { readRunHeaders } from '../shared/run-headers';
import { callToolResult } from './call-tool-result';
import { checkMirroredHeaders } from './check-mirrored-headers';
import { listedTool } from './listed-tool';
import type { Accepted } from './media-types';
import { progressSender } from './progress-sender';
import type { Message } from './read-message';
import { RpcError } from './rpc-errors';

/** These headers are refused: they need a run with a journal, which a single call does not have. */
const RUN_HEADERS = ['Idempotency-Key', 'x-toolgate-run', 'x-toolgate-include'];
const MAX_USER_LENGTH = 512;
/** Clients give a handshake as little as 10 s. A listing that takes longer goes on, for their `tools/list`. */
const INSTRUCTIONS_WAIT_MS = 5000;

export type ToolResult = JsonObject & { _meta?: JsonObject };

export function reachedSources({ policy: { snapshot, key } }: HttpExchange): SourcePolicy[] {
  return snapshot.sources.filter(({ label }) => keyReaches(key, label));
}

/** One handshake, `tools/list` or `tools/call`: over the source `label`, or with null over all that the key reaches. */
export class ToolRequest {
  private readonly principal: Principal;
  private readonly options: Pick<ToolsRequest, 'context' | 'waitUntil'>;

  constructor(
    private readonly engine: RunEngine,
    authenticator: Authenticator,
    private readonly settings: Settings,
    private readonly exchange: HttpExchange,
    private readonly label: string | null,
  ) {
    const unserved = RUN_HEADERS.find((name) => exchange.header(name.toLowerCase()) !== undefined);
    if (unserved) throw invalidField(unserved, 'the MCP endpoint does not take this header');
    const user = exchange.header('x-toolgate-user');
    if (user && user.length > MAX_USER_LENGTH) {
      throw invalidField('x-toolgate-user', `at most ${MAX_USER_LENGTH} characters`);
    }
    const { waitUntil } = readRunHeaders(exchange, settings.TOOLGATE_MAX_WAIT_SECONDS);
    this.options = { context: callContext(exchange, 'mcp', { user }), waitUntil };
    this.principal = authenticator.principal(exchange.policy, this.options.context.user);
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
    const listing = await this.engine.listTools(this.principal, request, this.exchange);
    const warnings = [...listing.warnings];
    const tools = listing.tools.map(listedTool) as JsonObject[];
    return warnings.length === 0 ? { tools } : { tools, _meta: { 'toolgate/warnings': warnings } };
  }

  async call({ params, argumentsText }: Message, legacy: boolean, stream: Accepted['stream']): Promise<ToolResult> {
    const { exchange } = this;
    const name = params.name as string;
    const { progressToken: token, traceparent } = isJsonObject(params._meta) ? params._meta : {};
    let offered: OfferedTool | undefined;
    let slow: NodeJS.Timeout | undefined;
    const call = {
      name,
      arguments: argumentsText,
      onProgress: token === undefined || stream === 'no' ? undefined : progressSender(exchange, token),
      parent: typeof traceparent === 'string' ? traceparent : exchange.span,
      onListed: (tool: OfferedTool | undefined): void => {
        offered = tool;
        if (tool && !legacy) checkMirroredHeaders(exchange, tool.definition.parameters, argumentsText);
        if (stream !== 'named') return;
        // A slow answer becomes a stream, whose comments keep proxies from cutting it.
        slow = setTimeout(() => exchange.events, this.settings.TOOLGATE_KEEP_ALIVE_SECONDS * 1000);
      },
    };
    const request = this.over((label) => mayOwnName(label, name));
    const { state, listing } = await this.engine
      .callTool(this.principal, request, call, exchange)
      .finally(() => clearTimeout(slow));
    if (offered || state.summary.decision !== 'denied') return callToolResult(state, legacy);
    throw this.noSuchTool(name, listing);
  }

  private over(wanted: (label: string) => boolean): ToolsRequest {
    const { label, exchange } = this;
    const sources =
      label === null
        ? reachedSources(exchange)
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
