import type { ToolCallPart } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { qualifiedName } from '@toolgate/naming';
import { isWaiting, type RunOutcome, type RunStart } from '@toolgate/runs';
import { isAsking, SEARCH_NAME, type CallResult, type CallState } from '@toolgate/tool-call';
import { prefixOf, type ItemIds } from '../item-id';
import { searchCallItem, searchOutputItem } from '../search-items';
import type { AppTools } from '../tools/app-tools';
import { appCallItem } from './app-call-item';
import type { OutputItems } from './output-items';

/**
 * Writes the calls of one step in the model's order, whichever ends first. Until a call is sent or settled, it is not
 * known whether it becomes an `mcp_call`, an approval request or nothing, so the calls after it wait their turn.
 */
export class CallItems {
  private readonly states = new Map<ToolCallPart, CallState | 'sent' | 'declined'>();
  private next = 0;
  private isOpen = false;

  /** `requestIds` are those of the approval requests that these calls answer. */
  constructor(
    private readonly output: OutputItems,
    private readonly idFor: ItemIds,
    private readonly run: RunStart,
    private readonly tools: AppTools,
    private readonly parts: readonly ToolCallPart[],
    private readonly requestIds: readonly string[] = [],
  ) {}

  update(part: ToolCallPart, state: CallState | 'sent' | 'declined'): void {
    this.states.set(part, state);
    while (this.writeCall()) this.next++;
  }

  /**
   * The app's calls and approval requests are written only when no call waits for an approver. After MCP calls, which
   * some clients drop from their history, the `call_id` leads back to the run.
   */
  finish({ status, functionCalls, steps }: RunOutcome, cutShort: boolean): void {
    const leadsBack = steps.some(({ calls }) => calls.length > 0);
    const handed = new Set(functionCalls);
    for (; this.next < this.parts.length; this.next++) {
      if (this.writeCall() || isWaiting(status)) continue;
      const part = this.parts[this.next] as ToolCallPart;
      const state = this.states.get(part);
      if (handed.has(part)) {
        this.writeAppCall({
          ...appCallItem(part, this.tools.appName(part.name), cutShort),
          call_id: leadsBack ? this.idFor('call', this.next, part.id) : part.id,
          status: cutShort ? 'incomplete' : 'completed',
        });
      } else if (typeof state === 'object' && 'approval' in state) {
        const id = this.idFor(state.approval.id, this.next, part.id);
        this.output.open({ id, type: 'mcp_approval_request', ...this.toolOf(part), arguments: part.arguments });
        this.output.close();
      }
    }
  }

  /** Writes as much of the next `mcp_call` as is known. True once there is no more to it. */
  private writeCall(): boolean {
    const { output } = this;
    const part = this.parts[this.next];
    const state = part && this.states.get(part);
    if (state === 'declined') return true;
    if (!state || (state !== 'sent' && 'approval' in state)) return false;
    const isSearch = part.name === SEARCH_NAME && this.tools.searches;
    if (isSearch && state !== 'sent' && state.state === 'settled') return this.writeSearch(part, state);
    if (!this.isOpen) {
      output.open({
        id: this.idFor('mcp', this.next, part.id),
        type: 'mcp_call',
        status: 'in_progress',
        ...this.toolOf(part),
        arguments: '',
        approval_request_id: this.requestIds[this.next] ?? null,
        output: null,
        error: null,
      });
      void output.tell('mcp_call.in_progress');
      void output.tell('mcp_call_arguments.delta', { delta: part.arguments });
      void output.tell('mcp_call_arguments.done', { arguments: part.arguments });
    }
    this.isOpen = state === 'sent';
    if (state === 'sent') return false;
    if (isAsking(state)) {
      output.close({ status: 'incomplete', arguments: part.arguments });
      return true;
    }
    const status = state.isError ? 'failed' : 'completed';
    void output.tell(`mcp_call.${status}`);
    output.close({ status, arguments: part.arguments, ...resultFields(state) });
    return true;
  }

  private writeSearch(part: ToolCallPart, result: CallResult): true {
    for (const item of [searchCallItem(part), searchOutputItem(result, this.tools)]) {
      this.output.open({ id: this.idFor(prefixOf(item), this.next, part.id), ...item, status: 'in_progress' });
      this.output.close({ status: result.isError ? 'incomplete' : 'completed' });
    }
    return true;
  }

  private writeAppCall(item: JsonObject): void {
    const { output } = this;
    const { type, name, arguments: written, input } = item;
    const id = this.idFor(prefixOf(item), this.next, typeof item.id === 'string' ? item.id : undefined);
    const blank = type === 'function_call' ? { arguments: '' } : type === 'custom_tool_call' ? { input: '' } : {};
    output.open({ ...item, id, status: 'in_progress', ...blank });
    if (type === 'function_call') {
      void output.tell('function_call_arguments.delta', { delta: written });
      void output.tell('function_call_arguments.done', { name, arguments: written });
    } else if (type === 'custom_tool_call') {
      void output.tell('custom_tool_call_input.delta', { delta: input });
      void output.tell('custom_tool_call_input.done', { input });
    }
    output.close({ ...item, id });
  }

  /** A hidden tool is shown like one that does not exist. A name that fits no server has an empty label. */
  private toolOf({ name }: ToolCallPart): { server_label: string; name: string } {
    const offered = this.run.toolNamed(name);
    if (offered) return { server_label: offered.label, name: offered.tool };
    const label = this.run.labels.find((each) => name.startsWith(qualifiedName(each, '')));
    return { server_label: label ?? '', name: label ? name.slice(qualifiedName(label, '').length) : name };
  }
}

/** The item holds what the model read, fence included, so that a later request gives it the same. */
export function resultFields({ content, isError, failure }: CallResult): { output?: string; error?: JsonObject } {
  const text = content
    .map((part) => (part.type === 'text' ? part.text : `[${part.mediaType}: left out, as this holds only text]`))
    .join('\n');
  if (!isError) return { output: text };
  if (!failure) return { error: { type: 'mcp_tool_execution_error', content: [{ type: 'text', text }] } };
  return {
    error: { type: failure.kind === 'rpc' ? 'mcp_protocol_error' : 'http_error', code: failure.code, message: text },
  };
}
