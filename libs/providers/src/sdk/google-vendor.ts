import { invalidField } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { googleCheck } from './google-check';
import { googleThinking } from './google-thinking';
import type { BodyContext, Vendor } from './vendor';

/** The name becomes part of the URL, where other characters could reach another of the provider's endpoints. */
const MODEL_NAME = /^(models\/|tunedModels\/)?\w[\w.@-]*$/;
const TIERS = new Map(Object.entries({ default: 'standard', flex: 'flex', priority: 'priority' }));

export const googleVendor: Vendor = {
  async load() {
    const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
    return (connection, model) => createGoogleGenerativeAI(connection).chat(model);
  },

  options(settings, { request: { model }, drop }) {
    if (!MODEL_NAME.test(model)) throw invalidField('model', 'not the name of a Gemini model');
    const { reasoningEffort, thinkingBudgetTokens, reasoningSummary, serviceTier = '' } = settings;
    const thinking = googleThinking(settings, model);
    if (!thinking && reasoningEffort !== 'none') drop('reasoningEffort');
    if (!thinking) drop('thinkingBudgetTokens');
    if (!TIERS.has(serviceTier)) drop('serviceTier');
    const includeThoughts =
      (thinking?.thinkingBudget !== 0 && Boolean(thinkingBudgetTokens ?? reasoningSummary)) || undefined;
    return {
      google: { thinkingConfig: thinking && { ...thinking, includeThoughts }, serviceTier: TIERS.get(serviceTier) },
    };
  },

  tool: ({ source, parameters, strict }, profile) => ({
    inputSchema: source === undefined && profile.schema_profile === 'gemini' ? parameters : {},
    strict,
  }),

  finishBody(body, context) {
    const tools = (body.tools as { functionDeclarations: JsonObject[] }[] | undefined)?.map((group) => ({
      functionDeclarations: group.functionDeclarations.map((each) => withSchema(each, context)),
    }));
    const format = context.request.settings.responseFormat;
    if (format?.type !== 'json_schema' || context.profile.schema_profile === 'gemini') return { ...body, tools };
    const whole = { responseSchema: undefined, responseJsonSchema: withoutDraft(format.schema) };
    return { ...body, tools, generationConfig: { ...(body.generationConfig as JsonObject), ...whole } };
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

/** `parameters` takes a subset of OpenAPI, which has no maps and few bounds. `parametersJsonSchema` takes them all. */
function withSchema(declaration: JsonObject, { tools, profile }: BodyContext): JsonObject {
  const tool = tools.get(declaration.name);
  if (!tool) return declaration;
  const { name, description, parameters } = tool;
  if (profile.schema_profile === 'standard') {
    return { name, description, parametersJsonSchema: { type: 'object', ...withoutDraft(parameters) } };
  }
  return tool.source === undefined
    ? declaration
    : { name, description, parameters: parameters.properties && parameters };
}

function withoutDraft({ $schema, ...schema }: JsonObject): JsonObject {
  return schema;
}
