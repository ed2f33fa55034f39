import { invalidField } from '@toolgate/contracts';
import type { ToolChoice } from '@toolgate/conversation';
import { SEARCH_NAME, type OfferedTool } from '@toolgate/tool-call';
import { z } from 'zod';
import { chosenMode, chosenTools } from '../../shared/chosen-tools';
import type { MessageTools } from './message-tools';

const parallel = { disable_parallel_tool_use: z.boolean().nullish() };

export const messageToolChoiceSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ type: z.enum(['auto', 'any', 'none']), ...parallel }),
    z.strictObject({ type: z.literal('tool'), name: z.string().max(256), ...parallel }),
  ],
  "must be an object whose 'type' is 'auto', 'any', 'tool' or 'none'",
);

/** An MCP tool is named as the model knows it, or by its server's name for it if that is no other tool's name. */
export function messageToolChoice(
  choice: z.infer<typeof messageToolChoiceSchema>,
  { choices: functions, searchName }: MessageTools,
  offered: readonly OfferedTool[],
): ToolChoice {
  if (choice.type !== 'tool') {
    return chosenMode(choice.type === 'any' ? 'required' : choice.type, functions.length + offered.length, choice.type);
  }
  const name = choice.name === searchName ? SEARCH_NAME : choice.name;
  const exact = [...functions, ...offered.map(({ definition }) => definition)].some((tool) => tool.name === name);
  const [match, rival] = exact ? [] : offered.filter(({ tool }) => tool === name);
  if (rival) {
    throw invalidField('tool_choice', `several servers have '${name}'; name one, such as '${rival.definition.name}'`);
  }
  return { mode: 'required', names: chosenTools([{ name: match?.definition.name ?? name }], functions, offered) };
}
