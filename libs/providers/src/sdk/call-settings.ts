import type { LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { Dialect, ToolChoice, ToolDefinition } from '@toolgate/conversation';
import type { ProviderProfile } from '../provider-profile';
import { optionsOf } from './turns-to-prompt';
import type { SettingsContext, Vendor } from './vendor';

export type CallSettings = Omit<LanguageModelV3CallOptions, 'prompt' | 'tools'> & {
  tools: LanguageModelV3FunctionTool[];
};

/** The fields of an app that speaks the provider's dialect bypass the SDK, which would rename or drop some. */
export function callSettings(
  vendor: Vendor,
  tools: readonly ToolDefinition[],
  context: SettingsContext & { kind: Dialect; profile: ProviderProfile },
): CallSettings {
  const { kind, request, profile } = context;
  const settings = request.dialect === kind ? {} : request.settings;
  const { maxOutputTokens, temperature, topP, topK, seed, presencePenalty, frequencyPenalty, stop, responseFormat } =
    settings;
  return {
    ...{ maxOutputTokens, temperature, topP, topK, seed, presencePenalty, frequencyPenalty },
    stopSequences: stop && [...stop],
    responseFormat: responseFormat && { ...responseFormat, type: 'json' },
    providerOptions: vendor.options(settings, context),
    headers: request.dialect === kind ? request.headers : undefined,
    tools: tools.map((tool) => ({
      type: 'function',
      name: tool.name,
      description: tool.description,
      providerOptions: optionsOf(tool),
      ...vendor.tool(tool, profile),
    })),
  };
}

/** The SDK cannot narrow a choice to several tools, so it is offered only those. */
export function withToolChoice(settings: CallSettings, choice: ToolChoice | undefined): CallSettings {
  if (!choice || settings.tools.length === 0) return settings;
  if (choice.mode === 'none' || !choice.names) return { ...settings, toolChoice: { type: choice.mode } };
  const [toolName] = choice.names;
  if (choice.mode === 'required' && toolName && choice.names.length === 1) {
    return { ...settings, toolChoice: { type: 'tool', toolName } };
  }
  const names = new Set(choice.names);
  const tools = settings.tools.filter((tool) => names.has(tool.name));
  return { ...settings, tools, toolChoice: tools.length > 0 ? { type: choice.mode } : undefined };
}
