import type { ModelSettings } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';

const WITHOUT_THINKING = /gemini-(1|2\.0)|gemma-[123]/;
const BUDGET_ONLY = /gemini-2\.5/;
/** Of the models that take a level, those that lack the lowest, and the one that lacks the middle one. */
const WITHOUT_MINIMAL = /pro|gemini-3\.[7-9]-flash(?!-lite)/;
const WITHOUT_MEDIUM = /gemini-3-pro/;

const MAX_FLASH_BUDGET = 24_576;
const BUDGETS = new Map(
  Object.entries({
    none: 0,
    minimal: 1024,
    low: 1024,
    medium: 8192,
    high: MAX_FLASH_BUDGET,
    xhigh: 32_768,
    max: 32_768,
  }),
);

/** An effort or a budget as the nearest `thinkingConfig` that the model takes. Undefined if it takes none. */
export function googleThinking(
  { reasoningEffort: effort = '', thinkingBudgetTokens: given }: ModelSettings,
  model: string,
): JsonObject | undefined {
  const budget = effort === 'none' ? 0 : (given ?? BUDGETS.get(effort));
  if (budget === undefined || WITHOUT_THINKING.test(model)) return undefined;
  if (BUDGET_ONLY.test(model) || (given !== undefined && budget > 0)) {
    // Pro always thinks, and Flash-Lite thinks either not at all or for at least 512 tokens.
    const pro = model.includes('pro');
    const least = pro ? 128 : model.includes('lite') && budget > 0 ? 512 : 0;
    return { thinkingBudget: Math.min(Math.max(budget, least), pro ? 32_768 : MAX_FLASH_BUDGET) };
  }
  if (effort === 'none' || effort === 'minimal')
    return { thinkingLevel: WITHOUT_MINIMAL.test(model) ? 'low' : 'minimal' };
  const taken = effort === 'low' || (effort === 'medium' && !WITHOUT_MEDIUM.test(model));
  return { thinkingLevel: taken ? effort : 'high' };
}
