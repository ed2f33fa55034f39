import type { ToolChoice } from '@toolgate/conversation';
import { SEARCH_NAME, type OfferedTool } from '@toolgate/tool-call';
import { z } from 'zod';
import { chosenMode, chosenTools } from '../../shared/chosen-tools';
import type { AppTools } from './app-tools';

const MAX_ALLOWED_TOOLS = 1024;

const name = z.string().max(256);
const referenceSchema = z.object({
  type: name.refine((type) => type !== 'allowed_tools'),
  name: name.nullish(),
  server_label: name.optional(),
});
type Reference = z.infer<typeof referenceSchema>;

export const responseToolChoiceSchema = z.union(
  [
    z.enum(['none', 'auto', 'required']),
    z.object({
      type: z.literal('allowed_tools'),
      mode: z.enum(['auto', 'required']).default('auto'),
      tools: z.array(referenceSchema).min(1).max(MAX_ALLOWED_TOOLS),
    }),
    referenceSchema,
  ],
  "must be 'none', 'auto', 'required', one tool, or 'allowed_tools'",
);
type Choice = z.infer<typeof responseToolChoiceSchema>;

export function responseToolChoice(choice: Choice, app: AppTools, offered: readonly OfferedTool[]): ToolChoice {
  const own = [...app.functions, ...app.hosted];
  if (typeof choice === 'string') return chosenMode(choice, own.length + offered.length);
  const references = referencesOf(choice).map(({ type, name, server_label: label = '' }) => {
    if (type === 'tool_search' && app.searches) return { name: SEARCH_NAME };
    return type === 'mcp'
      ? { label, name }
      : { name: app.find({ type, name: name ?? undefined })?.name ?? name ?? type };
  });
  return { mode: 'mode' in choice ? choice.mode : 'required', names: chosenTools(references, own, offered) };
}

/** Whether the choice could not be met if the tools that only a provider of this dialect has were left out. */
export function needsHostedTool(choice: Choice, app: AppTools, hasSources: boolean): boolean {
  if (typeof choice !== 'string') return referencesOf(choice).some(({ type }) => app.find({ type })?.hosted);
  const own = [...app.functions, ...app.hosted];
  return choice === 'required' && !hasSources && own.length > 0 && own.every(({ hosted }) => hosted);
}

function referencesOf(choice: Exclude<Choice, string>): Reference[] {
  return 'tools' in choice ? choice.tools : [choice];
}
