import { invalidField } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { cannotHonour } from '../cannot-honour';
import { googleCheck } from './google-check';
import type { BodyContext, Vendor } from './vendor';

const LEVELS = ['minimal', 'low', 'medium', 'high', 'xhigh'];
/** The name becomes part of the URL, where other characters could reach another of the provider's endpoints. */
const MODEL_NAME = /^(models\/|tunedModels\/)?\w[\w.@-]*$/;

export const googleVendor: Vendor = {
  async load() {
    const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
    return (connection, model) => createGoogleGenerativeAI(connection).chat(model);
  },

  unsupported: [],

  options({ reasoningEffort: effort, thinkingBudgetTokens, parallelToolCalls }, { model, fieldNames }, hasTools) {
    if (!MODEL_NAME.test(model)) throw invalidField('model', 'not the name of a Gemini model');
    if (parallelToolCalls === false && hasTools) {
      throw cannotHonour(fieldNames.parallelToolCalls ?? 'parallel_tool_calls', 'google');
    }
    const thinkingBudget = effort === 'none' ? 0 : thinkingBudgetTokens;
    if (thinkingBudget !== undefined) {
      return { google: { thinkingConfig: { thinkingBudget, includeThoughts: thinkingBudget > 0 } } };
    }
    if (effort !== undefined && !LEVELS.includes(effort)) {
      throw cannotHonour(
        fieldNames.reasoningEffort ?? 'reasoning_effort',
        'google',
        `it takes none, ${LEVELS.join(', ')}.`,
      );
    }
    return { google: { thinkingConfig: effort ? { thinkingLevel: effort } : undefined } };
  },

  tool: ({ source, parameters, strict }) => ({ inputSchema: source === undefined ? parameters : {}, strict }),

  finishBody(body, context) {
    const tools = (body.tools as { functionDeclarations: JsonObject[] }[] | undefined)?.map((group) => ({
      functionDeclarations: group.functionDeclarations.map((each) => withSchema(each, context)),
    }));
    return { ...body, tools };
  },

  check: googleCheck,

  isLastEvent({ candidates, promptFeedback }) {
    const candidate = Array.isArray(candidates) ? candidates[0] : undefined;
    return Boolean(
      (isJsonObject(candidate) && candidate.finishReason) ||
      (isJsonObject(promptFeedback) && promptFeedback.blockReason),
    );
  },
};

function withSchema(declaration: JsonObject, { tools, profile }: BodyContext): JsonObject {
  const tool = tools.get(declaration.name);
  if (tool?.source === undefined) return declaration;
  const { name, description, parameters } = tool;
  if (profile.schema_profile === 'standard') return { name, description, parametersJsonSchema: parameters };
  return { name, description, parameters: parameters.properties && parameters };
}
