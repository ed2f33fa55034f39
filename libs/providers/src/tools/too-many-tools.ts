import { invalidField, type ToolgateError } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { ProviderError } from '../provider-error';

/** OpenAI's limit, and the lowest in common use. */
const USUAL_LIMIT = 128;

export function tooManyTools(tools: readonly ToolDefinition[], limit: number): ToolgateError {
  return invalidField('tools', `the provider takes at most ${limit} tools. ${describeCounts(tools)}`);
}

/**
 * Adds the number of tools from each source to a provider's refusal of a long tool list. The app cannot know those
 * counts.
 */
export function withToolCounts(error: unknown, tools: readonly ToolDefinition[]): unknown {
  if (!(error instanceof ProviderError) || error.status !== 400 || tools.length === 0) return error;
  const aboutLength = error.param === 'tools' && error.body?.code === 'array_above_max_length';
  if (!aboutLength && !(tools.length > USUAL_LIMIT && /tool|function/i.test(error.message))) return error;
  const message = `${error.message} ${describeCounts(tools)}`;
  return new ProviderError(message, { status: 400, param: 'tools', body: error.body && { ...error.body, message } });
}

function describeCounts(tools: readonly ToolDefinition[]): string {
  const counts = new Map<string | undefined, number>();
  for (const { source } of tools) counts.set(source, (counts.get(source) ?? 0) + 1);
  const each = [...counts].map(
    ([source, count]) => `${count} from ${source === undefined ? 'the app' : `'${source}'`}`,
  );
  return `The request has ${tools.length} tools: ${each.join(', ')}. Narrow them with allowed_tools.`;
}
