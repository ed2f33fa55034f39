import type { ModelRequest } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { matters } from '../hints/drop-hint';
import { statelessFields, WITHOUT_REASONING } from '../responses/responses-body';
import { responsesCheck } from './responses-check';
import type { Vendor } from './vendor';

const WITHOUT_VERBOSITY = /^(ft:)?(gpt-[34]|chatgpt-|o\d)/;
const VERBOSITIES = ['low', 'medium', 'high'];
/** The least that `max_output_tokens` may be. */
const MIN_OUTPUT_TOKENS = 16;

/** Nothing is stored at the provider, so reasoning travels encrypted in the history. */
export const responsesVendor: Vendor = {
  async load() {
    const { createOpenAI } = await import('@ai-sdk/openai');
    return (connection, model) => createOpenAI(connection).responses(model);
  },

  options(settings, { request: { model }, drop }) {
    const { reasoningEffort, reasoningSummary, parallelToolCalls, responseFormat, verbosity = 'medium' } = settings;
    const reasons = !WITHOUT_REASONING.test(model);
    const takesVerbosity = VERBOSITIES.includes(verbosity) && !WITHOUT_VERBOSITY.test(model);
    if (!takesVerbosity) drop('verbosity');
    return {
      openai: {
        store: false,
        reasoningEffort: reasons || reasoningEffort !== 'none' ? reasoningEffort : undefined,
        reasoningSummary,
        forceReasoning: ((reasoningEffort ?? reasoningSummary) !== undefined && reasons) || undefined,
        parallelToolCalls,
        strictJsonSchema: responseFormat?.type === 'json_schema' && responseFormat.strict === true,
        textVerbosity: takesVerbosity ? settings.verbosity : undefined,
        promptCacheKey: settings.promptCacheKey,
        safetyIdentifier: settings.safetyIdentifier,
      },
    };
  },

  // This API takes a function as strict unless told otherwise.
  tool: ({ strict = false }) => ({ inputSchema: {}, strict }),

  finishBody(body, { request, tools, profile }) {
    const written = (body.tools as JsonObject[] | undefined)?.map((each) => {
      const tool = tools.get(each.name);
      return tool?.native?.dialect === 'openai-responses'
        ? tool.native.value
        : { ...each, parameters: tool?.parameters };
    });
    // The history is sent whole, so nothing may point at state that the provider keeps.
    const { previous_response_id, conversation, background, ...fields } =
      request.dialect === 'openai-responses' ? request.fields : translatedFields(request);
    const stateless = statelessFields(request.model, fields.include, profile.encrypted_reasoning);
    const finished: JsonObject = { ...body, ...fields, ...stateless, tools: written };
    if (!written) finished.parallel_tool_calls = undefined;
    return finished;
  },

  check: responsesCheck,

  setAside(event, aside) {
    const { type, delta, refusal, output } = event;
    if (type === 'response.refusal.delta' && typeof delta === 'string') aside.refusal += delta;
    if (type === 'response.refusal.done' && typeof refusal === 'string') aside.refusal ||= refusal;
    if (type === 'response.refusal.delta' || type === 'response.refusal.done') return undefined;
    if (!Array.isArray(output)) return event;
    const isText = (part: Json): boolean => {
      if (!isJsonObject(part) || part.type !== 'refusal') return true;
      if (typeof part.refusal === 'string') aside.refusal += part.refusal;
      return false;
    };
    const items = output.map((item) =>
      isJsonObject(item) && Array.isArray(item.content) ? { ...item, content: item.content.filter(isText) } : item,
    );
    return { ...event, output: items };
  },

  isLastEvent: ({ type }) => type === 'response.completed' || type === 'response.incomplete',
};

/** The SDK knows too few values for some of these. */
function translatedFields({ dialect, settings, fields }: ModelRequest): JsonObject {
  const { maxOutputTokens: limit, serviceTier, promptCacheRetention } = settings;
  return {
    ...(dialect === 'openai' && { user: fields.user, prompt_cache_options: fields.prompt_cache_options }),
    max_output_tokens: limit === undefined ? undefined : Math.max(limit, MIN_OUTPUT_TOKENS),
    service_tier: matters(settings, 'serviceTier') ? serviceTier : undefined,
    prompt_cache_retention: promptCacheRetention,
  };
}
