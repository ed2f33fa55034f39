import { ToolgateError } from '@toolgate/contracts';
import type { FilePart, Round, TextPart, ToolCallPart, Turn } from '@toolgate/conversation';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { fileNote, isViewable, NOT_SHOWN, replayableArguments } from '@toolgate/providers';
import { handedId, type RunOutcome, type RunStart } from '@toolgate/runs';
import { SEARCH_NAME, type CallResult } from '@toolgate/tool-call';
import { extraChatFields, thoughtSignature } from '../../shared/provider-state';
import { writeCallId, type CallExtras, type CallPrefix } from '../carried-state';
import type { MessageRequest } from '../input/message-request';
import { searchResult, searchUse } from '../search-blocks';
import { anthropicFields } from './message-ending';

/** Enough of a run's id to tell the rounds of one conversation apart. */
const RUN_KEY_LENGTH = 6;

export interface UseBlock extends JsonObject {
  input: JsonObject;
}

/** Makes the blocks for the calls of one round. */
export class RoundCalls {
  private readonly ids = new Map<string, string>();

  constructor(
    private readonly request: MessageRequest,
    private readonly run: RunStart,
    private readonly step: number,
    private readonly round: Round,
  ) {}

  /** A tool that was not on offer is named as in `settled`. Arguments that are not an object were refused. */
  mcpUse(part: ToolCallPart, settled: CallResult | undefined): UseBlock {
    const input = replayableArguments(part.arguments) ?? {};
    const searchName = this.searchName(part);
    if (searchName) return searchUse(this.mint('srvtoolu', part, this.extras(part, undefined)), searchName, input);
    const offered = this.run.toolNamed(part.name);
    const label = offered?.label ?? settled?.summary.source ?? '';
    return {
      type: 'mcp_tool_use',
      id: this.mint('mcptoolu', part, this.extras(part, offered ? undefined : part.name)),
      name: offered?.tool ?? settled?.summary.tool ?? part.name,
      server_name: this.request.serverNames.get(label) ?? label,
      input,
    };
  }

  /** The result block, which must come after the call's `mcpUse` block. */
  mcpResult(part: ToolCallPart, result: CallResult): JsonObject {
    if (this.searchName(part)) return searchResult(this.ids.get(part.id), result);
    const { content, isError } = result;
    const blocks = content.map(resultBlock);
    return { type: 'mcp_tool_result', tool_use_id: this.ids.get(part.id), is_error: isError, content: blocks };
  }

  /** The provider's own id will do for a call that has nothing to carry and follows no MCP call of its round. */
  appUse(part: ToolCallPart, outcome: RunOutcome): UseBlock {
    const input = replayableArguments(part.arguments);
    if (!input) {
      throw new ToolgateError('provider_error', `The model's input for '${part.name}' is not a JSON object.`);
    }
    const own = this.extras(part, undefined);
    const sentCalls = outcome.steps.some(({ calls }) => calls.some(({ state }) => state.summary.outcome !== 'not_run'));
    const extras = sentCalls ? { ...own, handed: handedId(outcome.runId, outcome, part) } : own;
    const plain = !extras && this.ids.size === 0 && /^[\w-]+$/.test(part.id);
    return { type: 'tool_use', id: plain ? part.id : this.mint('toolu', part, extras), name: part.name, input };
  }

  /** Anthropic's verdicts on the round's calls, under the ids of their blocks. Those must have been made first. */
  safeguardResults(): JsonObject[] | undefined {
    const results = anthropicFields(this.round).safeguard_results;
    if (!Array.isArray(results)) return undefined;
    return results.filter(isJsonObject).map((result) => {
      const { status } = result;
      if (!isJsonObject(status) || !isJsonObject(status.tool_uses)) return result;
      const verdicts = Object.entries(status.tool_uses).map(
        ([id, verdict]) => [this.ids.get(id) ?? id, verdict] as const,
      );
      return { ...result, status: { ...status, tool_uses: Object.fromEntries(verdicts) } };
    });
  }

  /** The name of Anthropic's tool, if the call is a search and the request has declared one. */
  private searchName({ name }: ToolCallPart): string | undefined {
    return name === SEARCH_NAME ? this.request.searchName : undefined;
  }

  private mint(prefix: CallPrefix, part: ToolCallPart, extras: CallExtras | undefined): string {
    const round = `${this.run.runId.slice(-RUN_KEY_LENGTH)}${this.step}`;
    const id = writeCallId(prefix, { round, position: this.round.turn.parts.indexOf(part), id: part.id, extras });
    this.ids.set(part.id, id);
    return id;
  }

  /** What belongs to the whole round goes with its first call. */
  private extras({ options }: ToolCallPart, name: string | undefined): CallExtras | undefined {
    const signature = thoughtSignature(options);
    const chat = this.ids.size === 0 ? chatExtras(this.round.turn) : undefined;
    return (name ?? signature ?? chat) === undefined ? undefined : { name, signature, chat };
  }
}

/** The reasoning itself is in the round's thinking block, so it is not carried twice. */
function chatExtras(turn: Turn): CallExtras['chat'] {
  const { native, parts } = turn;
  if (native?.dialect !== 'openai') return undefined;
  const extras = extraChatFields(turn);
  if (extras.length === 0 && !parts.some(({ options }) => options?.google)) return undefined;
  const thought = parts.find((part) => part.type === 'reasoning')?.text;
  const reasoning = extras.find(([, value]) => value === thought)?.[0];
  return { fields: Object.fromEntries(extras.filter(([name]) => name !== reasoning)), reasoning };
}

function resultBlock(part: TextPart | FilePart): JsonObject {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (!isViewable(part) || !('base64' in part.source)) return { type: 'text', text: fileNote(part, NOT_SHOWN) };
  return { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.source.base64 } };
}
