import type { ModelSettings } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';

/** Models that neither think nor take an effort, those that take only a budget, and those that lack the top levels. */
const WITHOUT_THINKING = /claude-(instant|2|3-(?!7))/;
const BUDGET_ONLY = /claude-(3-7|(sonnet|haiku)-4-5|(sonnet|opus)-4(-[01](?!\d)|-20|@|$))/;
const UP_TO_HIGH = /claude-opus-4-5/;
const WITHOUT_XHIGH = /claude-(opus|sonnet)-4-6/;

const LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const MIN_BUDGET = 1024;
const BUDGETS = [0, MIN_BUDGET, 2048, 8192, 16_384, 24_576, 24_576];

/**
 * A reasoning effort in the form that the model takes, as the SDK's options. Undefined if it takes none. `forced` is
 * whether the model must call a tool, which it cannot do with a budget.
 */
export function anthropicThinking(
  { reasoningEffort: effort = '', maxOutputTokens = Infinity }: ModelSettings,
  model: string,
  forced: boolean,
): JsonObject | undefined {
  const level = LEVELS.indexOf(effort);
  if (level < 0) return undefined;
  if (WITHOUT_THINKING.test(model)) return effort === 'none' ? {} : undefined;
  if (BUDGET_ONLY.test(model)) {
    if (effort === 'none') return {};
    // Thinking counts towards the limit, and must leave room for the answer.
    const budgetTokens = Math.min(BUDGETS[level] ?? 0, Math.floor(maxOutputTokens / 2));
    return forced || budgetTokens < MIN_BUDGET ? undefined : { thinking: { type: 'enabled', budgetTokens } };
  }
  if (effort === 'none') return { effort: 'low', thinking: { type: 'disabled' } };
  if (effort === 'minimal') return { effort: 'low' };
  const tooHigh = UP_TO_HIGH.test(model)
    ? level > LEVELS.indexOf('high')
    : WITHOUT_XHIGH.test(model) && effort === 'xhigh';
  return { effort: tooHigh ? 'high' : effort };
}
