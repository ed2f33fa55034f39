import { invalidField } from '@toolgate/contracts';
import type { RoundInput, ToolChoice, ToolDefinition } from '@toolgate/conversation';
import { SEARCH_NAME, SEARCH_TOOL, type OfferedTool, type Toolset } from '@toolgate/tool-call';
import { toolsInUse } from '../history/tools-in-use';
import type { RunRequest } from './run-request';

/** A long conversation is offered only this many of the tools that it has found or called, the latest. */
const MAX_FOUND = 100;
/** A tool choice that names more deferred tools than this leaves the model to search among them. */
const MAX_CHOSEN = 20;

export interface OfferedRound {
  /** The same list for as long as nothing is added to it. */
  readonly tools: readonly ToolDefinition[];
  readonly input: RoundInput;
}

/**
 * What the model is offered in each round: the run's first tools, then the deferred ones that the conversation has
 * found. Those are read from the history and looked up under the current policy, so a resume and a later turn need no
 * record of their own.
 */
export class ToolOffer {
  /** The MCP tools that are offered from the start, and the search if anything is deferred. */
  first: readonly OfferedTool[] = [];
  /** Says which sources were deferred for lack of room. */
  warnings: readonly string[] = [];
  private base: readonly ToolDefinition[] = [];
  private latest: readonly ToolDefinition[] = [];
  private readonly deferredFunctions: ReadonlyMap<string, ToolDefinition>;

  /** `limit` is the provider's. `frozen` are the first tools of a run that an earlier request began. */
  constructor(
    private readonly request: RunRequest,
    private readonly toolset: Toolset,
    private limit: number,
    frozen?: readonly OfferedTool[],
  ) {
    this.deferredFunctions = new Map(request.search?.functions?.map((tool) => [tool.name, tool]));
    if (frozen) this.begin(frozen);
    if (!frozen || this.base.length > limit) this.plan();
    const taken = new Set(request.functions.length > 0 ? this.first.map(({ definition }) => definition.name) : []);
    const clash = request.functions.find(({ name }) => taken.has(name) || (this.searches && toolset.find(name)));
    if (clash) throw invalidField('tools', `the function '${clash.name}' has the name of an MCP tool`);
  }

  /** Every MCP tool that the model may call. */
  get all(): readonly OfferedTool[] {
    return this.searches ? this.toolset.tools : this.first;
  }

  /** The request's choice. One that allows a great many tools allows the search too. */
  toolChoice(): ToolChoice | undefined {
    const { request, searches, first, all } = this;
    const choice = request.toolChoice?.(searches ? [...all, ...first.slice(-1)] : all);
    if (choice?.mode === 'none' || !choice?.names || choice.names.length <= MAX_CHOSEN) return choice;
    return { ...choice, names: [...new Set([...choice.names, SEARCH_NAME])] };
  }

  /** Defers more, if the provider proves to take fewer tools. True if the list was too long and no longer is. */
  fitTo(limit: number): boolean {
    this.limit = Math.min(limit, this.limit);
    if (this.latest.length <= limit) return false;
    this.plan();
    return this.base.length <= limit;
  }

  round({ turns, toolChoice }: RoundInput): OfferedRound {
    const chosen = toolChoice?.mode === 'none' ? undefined : toolChoice?.names;
    if (this.searches) this.offer([...toolsInUse(turns), chosen && chosen.length <= MAX_CHOSEN ? chosen : []]);
    const tools = this.latest;
    if (!chosen || toolChoice?.mode === 'none' || !toolChoice) return { tools, input: { turns, toolChoice } };
    const offered = new Set(tools.map(({ name }) => name));
    const names = chosen.filter((name) => offered.has(name) || (name !== SEARCH_NAME && !this.deferred(name)));
    return { tools, input: { turns, toolChoice: { ...toolChoice, names } } };
  }

  private get searches(): boolean {
    const last = this.first.at(-1);
    return last?.label === SEARCH_TOOL.label && last.tool === SEARCH_TOOL.tool && !this.toolset.find(SEARCH_NAME);
  }

  private plan(): void {
    const { tools, crowdedOut } = this.toolset.firstTools(this.limit - this.list([]).length);
    this.begin(tools);
    if (crowdedOut.length === 0) return;
    const labels = crowdedOut.map((label) => `'${label}'`).join(', ');
    this.warnings = [
      `The provider takes at most ${this.limit} tools, so those of ${labels} are deferred: the model finds them with ${SEARCH_NAME}. Set 'defer_loading' or 'allowed_tools' to choose for yourself.`,
    ];
  }

  private begin(first: readonly OfferedTool[]): void {
    this.first = first;
    const unfindable = this.searches ? [] : this.deferredFunctions.values();
    this.latest = this.base = [...this.list(first), ...unfindable];
  }

  private list(tools: readonly OfferedTool[]): ToolDefinition[] {
    return this.request.toolList?.(tools) ?? [...this.request.functions, ...tools.map(({ definition }) => definition)];
  }

  private deferred(name: string): ToolDefinition | undefined {
    return this.deferredFunctions.get(name) ?? this.toolset.find(name)?.definition;
  }

  /** `uses` are oldest first. The list only grows until it is full, which keeps a provider's cache. */
  private offer(uses: readonly (readonly string[])[]): void {
    const inBase = new Set(this.base.map(({ name }) => name));
    const wanted = uses.map((names) => names.flatMap((name) => (inBase.has(name) ? [] : (this.deferred(name) ?? []))));
    const room = Math.max(0, Math.min(MAX_FOUND, this.limit - this.base.length));
    const kept = new Set([...new Set(wanted.toReversed().flat())].slice(0, room));
    const tools = [...this.base, ...new Set(wanted.flat().filter((tool) => kept.has(tool)))];
    if (tools.length !== this.latest.length || tools.some((tool, at) => tool !== this.latest[at])) this.latest = tools;
  }
}
