import type { LanguageModelV3 } from '@ai-sdk/provider';
import type { Dialect, ModelRequest, ModelSettings } from '@toolgate/conversation';
import { cannotHonour } from '../cannot-honour';
import { droppedHint, warningsFor } from '../hints/drop-hint';
import type { CallSettings } from './call-settings';

/**
 * The SDK drops a setting that a model lacks, and says so only with the answer. So it is first run against an empty
 * answer, with nothing sent. A hint that it would drop becomes a warning, and anything else a 400.
 */
export async function unsupportedSettings(
  connect: (fetcher: typeof fetch) => LanguageModelV3,
  settings: CallSettings,
  kind: Dialect,
  request: ModelRequest,
): Promise<string[]> {
  const model = connect(() => Promise.resolve(new Response('')));
  const { stream } = await model.doStream({
    ...settings,
    prompt: [{ role: 'user', content: [{ type: 'text', text: '?' }] }],
  });
  const features = new Set<string>();
  for await (const part of stream) {
    if (part.type !== 'stream-start') continue;
    for (const warning of part.warnings) if (warning.type === 'unsupported') features.add(warning.feature);
  }
  const refusal = (field: string): Error =>
    cannotHonour(field, kind, `the model '${request.model}' does not take it as given.`);
  if (features.has('toolChoice')) throw refusal('tool_choice');
  if (features.has('responseFormat')) throw refusal(request.fieldNames.responseFormat ?? 'response_format');
  // A limit above the model's own is lowered to it, which cannot change the answer.
  features.delete('maxOutputTokens');
  return [...features].flatMap((feature) =>
    feature === 'strict' ? [droppedHint(feature)] : warningsFor(request, feature as keyof ModelSettings),
  );
}
