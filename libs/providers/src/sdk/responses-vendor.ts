import type { JsonObject } from '@toolgate/exact-json';
import { responsesCheck } from './responses-check';
import type { Vendor } from './vendor';

/**
 * Models that refuse a request for encrypted reasoning. Any other name, such as an Azure deployment's, may be a
 * reasoning model.
 */
const WITHOUT_REASONING = /^(ft:)?(gpt-[34]|chatgpt-|gpt-5-chat)/;

/** Nothing is stored at the provider, so reasoning travels encrypted in the history. */
export const responsesVendor: Vendor = {
  async load() {
    const { createOpenAI } = await import('@ai-sdk/openai');
    return (connection, model) => createOpenAI(connection).responses(model);
  },

  unsupported: ['topK', 'seed', 'presencePenalty', 'frequencyPenalty', 'stop', 'thinkingBudgetTokens'],

  options: ({ reasoningEffort, parallelToolCalls, responseFormat }, { model }) => ({
    openai: {
      store: false,
      reasoningEffort,
      forceReasoning: (reasoningEffort !== undefined && !WITHOUT_REASONING.test(model)) || undefined,
      parallelToolCalls,
      strictJsonSchema: responseFormat?.type === 'json_schema' && responseFormat.strict === true,
    },
  }),

  // This API takes a function as strict unless told otherwise.
  tool: ({ strict = false }) => ({ inputSchema: {}, strict }),

  finishBody(body, { request, tools }) {
    const written = (body.tools as JsonObject[] | undefined)?.map((each) => {
      const tool = tools.get(each.name);
      return tool?.native?.dialect === 'openai-responses'
        ? tool.native.value
        : { ...each, parameters: tool?.parameters };
    });
    // The history is sent whole, so nothing may point at state that the provider keeps.
    const { previous_response_id, conversation, background, ...fields } =
      request.dialect === 'openai-responses' ? request.fields : {};
    const include = new Set(Array.isArray(fields.include) ? fields.include : []);
    if (!WITHOUT_REASONING.test(request.model)) include.add('reasoning.encrypted_content');
    const finished: JsonObject = { ...body, ...fields, tools: written, store: false, include: [...include] };
    if (!written) finished.parallel_tool_calls = undefined;
    return finished;
  },

  check: responsesCheck,

  isLastEvent: ({ type }) => type === 'response.completed' || type === 'response.incomplete',
};
