import { invalidField, type ToolgateError } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { ProviderError } from '../provider-error';

/** OpenAI's limit, and the lowest in common use. */
const USUAL_LIMIT = 128;

/** No provider takes fewer, so a smaller number in a refusal is something else. */
const LOWEST_LIMIT = 8;
const ABOUT_COUNT = /too (long|many)|maximum|at most|limit|exceed/i;
const ABOUT_ONE_TOOL = /(tools|declarations)[[.]\d|schema|\b(name|description|tokens?|characters|bytes)\b/i;

/** A provider's refusal of a long tool list. */
export class TooManyTools extends ProviderError {
  /** The most that it takes, if it has said. */
  limit: number | undefined;
}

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
  const aboutTools = /tool|function/i.test(error.message);
  const limit = aboutTools ? limitIn(error.message, tools.length) : undefined;
  if (!aboutLength && limit === undefined && !(tools.length > USUAL_LIMIT && aboutTools)) return error;
  const message = `${error.message} ${describeCounts(tools)}`;
  const refusal = new TooManyTools(message, {
    status: 400,
    param: 'tools',
    body: error.body && { ...error.body, message },
  });
  refusal.limit = limit;
  return refusal;
}

function limitIn(said: string, sent: number): number | undefined {
  if (!ABOUT_COUNT.test(said) || ABOUT_ONE_TOOL.test(said)) return undefined;
  return said
    .match(/\b\d+\b/g)
    ?.map(Number)
    .findLast((number) => number >= LOWEST_LIMIT && number < sent);
}

function describeCounts(tools: readonly ToolDefinition[]): string {
  const counts = new Map<string | undefined, number>();
  for (const { source } of tools) counts.set(source, (counts.get(source) ?? 0) + 1);
  const each = [...counts].map(
    ([source, count]) => `${count} from ${source === undefined ? 'the app' : `'${source}'`}`,
  );
  return `The request has ${tools.length} tools: ${each.join(', ')}. Narrow them with allowed_tools.`;
}
