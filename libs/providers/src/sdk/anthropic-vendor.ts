import type { JsonObject } from '@toolgate/exact-json';
import { cannotHonour } from '../cannot-honour';
import { anthropicCheck } from './anthropic-check';
import type { Vendor } from './vendor';

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

export const anthropicVendor: Vendor = {
  async load() {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return (connection, model) => createAnthropic(connection).messages(model);
  },

  unsupported: ['seed', 'presencePenalty', 'frequencyPenalty'],

  options({ reasoningEffort: effort, thinkingBudgetTokens: budgetTokens }, { settings, fieldNames }) {
    if (effort !== undefined && !EFFORTS.includes(effort)) {
      throw cannotHonour(
        fieldNames.reasoningEffort ?? 'reasoning_effort',
        'anthropic',
        `it takes ${EFFORTS.join(', ')}.`,
      );
    }
    return {
      anthropic: {
        effort,
        thinking: budgetTokens ? { type: 'enabled', budgetTokens } : undefined,
        // This is part of `tool_choice`, so it is never among the fields of an app that speaks this dialect.
        disableParallelToolUse: settings.parallelToolCalls === false || undefined,
        // Streaming arguments eagerly turns off the provider's own check that they are JSON.
        toolStreaming: false,
      },
    };
  },

  tool: ({ strict }) => ({ inputSchema: {}, strict: strict || undefined }),

  finishBody(body, { request, tools }) {
    const written = (body.tools as JsonObject[] | undefined)?.map((each) => {
      const tool = tools.get(each.name);
      if (!tool) return each;
      return tool.native?.dialect === 'anthropic'
        ? tool.native.value
        : { ...each, input_schema: { type: 'object', ...tool.parameters } };
    });
    // With `mcp_servers`, the provider would call the servers itself, past policy and audit.
    const { mcp_servers, ...fields } = request.dialect === 'anthropic' ? request.fields : {};
    return { ...body, ...fields, tools: written };
  },

  check: anthropicCheck,

  isLastEvent: ({ type }) => type === 'message_stop',
};
