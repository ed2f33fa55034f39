import type { ToolChoice, ToolDefinition } from '@toolgate/conversation';
import type { OfferedTool } from '@toolgate/tool-call';
import { z } from 'zod';
import { chosenMode, chosenTools } from '../shared/chosen-tools';

const MAX_ALLOWED_TOOLS = 1024;

const name = z.string().max(256);
const referenceSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('function'), name }),
  z.object({ type: z.literal('mcp'), server_label: name, name: name.nullish() }),
]);

export const responseToolChoiceSchema = z.union(
  [
    z.enum(['none', 'auto', 'required']),
    referenceSchema,
    z.object({
      type: z.literal('allowed_tools'),
      mode: z.enum(['auto', 'required']).default('auto'),
      tools: z.array(referenceSchema).min(1).max(MAX_ALLOWED_TOOLS),
    }),
  ],
  "must be 'none', 'auto', 'required', one function or MCP tool, or 'allowed_tools'",
);

export function responseToolChoice(
  choice: z.infer<typeof responseToolChoiceSchema>,
  functions: readonly ToolDefinition[],
  offered: readonly OfferedTool[],
): ToolChoice {
  if (typeof choice === 'string') return chosenMode(choice, functions.length + offered.length);
  const { mode, tools } = choice.type === 'allowed_tools' ? choice : { mode: 'required' as const, tools: [choice] };
  const references = tools.map((tool) => (tool.type === 'mcp' ? { label: tool.server_label, name: tool.name } : tool));
  return { mode, names: chosenTools(references, functions, offered) };
}
