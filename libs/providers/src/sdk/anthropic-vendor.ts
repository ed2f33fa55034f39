import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { anthropicCheck } from './anthropic-check';
import { anthropicThinking } from './anthropic-thinking';
import type { BodyContext, Vendor } from './vendor';

const TIERS = new Map(Object.entries({ auto: 'auto', priority: 'auto', default: 'standard_only' }));
const CACHE_MARK = { type: 'ephemeral' };

export const anthropicVendor: Vendor = {
  async load() {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return (connection, model) => createAnthropic(connection).messages(model);
  },

  options(settings, { request, forced, drop }) {
    const { reasoningEffort, thinkingBudgetTokens: budgetTokens, serviceTier, safetyIdentifier: userId } = settings;
    const thinking = anthropicThinking(settings, request.model, forced);
    if (reasoningEffort !== undefined && !thinking) drop('reasoningEffort');
    if (serviceTier !== undefined && !TIERS.has(serviceTier)) drop('serviceTier');
    return {
      anthropic: {
        ...thinking,
        ...(budgetTokens && { thinking: { type: 'enabled', budgetTokens } }),
        metadata: userId === undefined ? undefined : { userId },
        // This is part of `tool_choice`, so it is never among the fields of an app that speaks this dialect.
        disableParallelToolUse: request.settings.parallelToolCalls === false || undefined,
        midConversationSystemMessages: true,
        // Streaming arguments eagerly turns off the provider's own check that they are JSON.
        toolStreaming: false,
      },
    };
  },

  tool: ({ strict }) => ({ inputSchema: {}, strict: strict || undefined }),

  finishBody(body, context) {
    const { request, tools } = context;
    const written = (body.tools as JsonObject[] | undefined)?.map((each) => {
      const tool = tools.get(each.name);
      if (!tool) return each;
      return tool.native?.dialect === 'anthropic'
        ? tool.native.value
        : { ...each, input_schema: { type: 'object', ...tool.parameters } };
    });
    if (request.dialect !== 'anthropic') return translatedBody({ ...body, tools: written }, context);
    // With `mcp_servers`, the provider would call the servers itself, past policy and audit.
    const { mcp_servers, max_tokens = body.max_tokens, ...fields } = request.fields;
    return { ...body, ...fields, max_tokens, tools: written };
  },

  check: anthropicCheck,

  setAside(event, aside) {
    const { stop_details: details } = isJsonObject(event.delta) ? event.delta : event;
    if (details) aside.native.stop_details = details;
    if (isJsonObject(details) && typeof details.explanation === 'string') aside.refusal = details.explanation;
    if (event.context_management) aside.native.context_management = event.context_management;
    return event;
  },

  isLastEvent: ({ type }) => type === 'message_stop',
};

/** Other providers cache a prompt unasked, so an app that speaks their dialect sets no marks. */
function translatedBody(body: JsonObject, { request: { settings }, tools, profile }: BodyContext): JsonObject {
  const finished: JsonObject = {
    ...body,
    // The SDK adds a thinking budget to the limit, which in the app's dialect includes it.
    max_tokens: Math.min(Number(body.max_tokens), settings.maxOutputTokens ?? Infinity),
    service_tier: settings.serviceTier === 'auto' ? undefined : TIERS.get(settings.serviceTier ?? ''),
  };
  const offered = body.tools as JsonObject[] | undefined;
  if (!offered || tools.size === 0 || !profile.cache_marks || hasMark([finished])) return finished;
  // One mark follows the end of the conversation. The other lets conversations share their tools.
  const marked = offered.with(-1, { ...offered.at(-1), cache_control: CACHE_MARK });
  return { ...finished, tools: marked, cache_control: CACHE_MARK };
}

function hasMark(list: Json | undefined): boolean {
  return (Array.isArray(list) ? list.filter(isJsonObject) : []).some(
    ({ cache_control: mark, system, tools, messages, content }) =>
      mark || [system, tools, messages, content].some(hasMark),
  );
}
