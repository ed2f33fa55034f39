import type { LanguageModelV3 } from '@ai-sdk/provider';
import type { Dialect, ModelRequest, ModelSettings } from '@toolgate/conversation';
import { cannotHonour, matters } from '../cannot-honour';
import type { CallSettings } from './call-settings';

/** The SDK's names that differ from ours. */
const SETTINGS: Record<string, keyof ModelSettings> = {
  stopSequences: 'stop',
  'providerOptions.anthropic.effort': 'reasoningEffort',
  'providerOptions.anthropic.thinking': 'thinkingBudgetTokens',
};
const TOOL_FIELDS: Record<string, string> = { toolChoice: 'tool_choice', strict: 'tools' };

/**
 * The SDK drops a setting that a model lacks, and says so only with the answer. So it is first run against an empty
 * answer, with nothing sent, and what it would drop becomes a 400.
 */
export async function refuseUnsupported(
  connect: (fetcher: typeof fetch) => LanguageModelV3,
  settings: CallSettings,
  kind: Dialect,
  request: ModelRequest,
): Promise<void> {
  const model = connect(() => Promise.resolve(new Response('')));
  const { stream } = await model.doStream({
    ...settings,
    prompt: [{ role: 'user', content: [{ type: 'text', text: '?' }] }],
  });
  for await (const part of stream) {
    if (part.type !== 'stream-start') continue;
    for (const warning of part.warnings) {
      if (warning.type !== 'unsupported') continue;
      const setting = SETTINGS[warning.feature] ?? (warning.feature as keyof ModelSettings);
      // A limit above the model's own is lowered to it, which cannot change the answer.
      if (setting === 'maxOutputTokens') continue;
      const field = matters(request.settings, setting)
        ? (request.fieldNames[setting] ?? setting)
        : TOOL_FIELDS[warning.feature];
      if (field) throw cannotHonour(field, kind, `the model '${request.model}' does not take it as given.`);
    }
  }
}
