import type { ToolChoice, ToolDefinition } from '@toolgate/conversation';
import type { OfferedTool } from '@toolgate/tool-call';
import { z } from 'zod';
import { chosenMode, chosenTools, type ToolReference } from '../shared/chosen-tools';

const MAX_ALLOWED_TOOLS = 1024;

const named = z.object({ name: z.string().max(256) });
const referenceSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('function'), function: named }),
  z.object({ type: z.literal('custom'), custom: named }),
  z.object({ type: z.literal('mcp'), server_label: z.string().max(256), name: z.string().max(256).nullish() }),
]);

export const chatToolChoiceSchema = z.union(
  [
    z.enum(['none', 'auto', 'required']),
    referenceSchema,
    z.object({
      type: z.literal('allowed_tools'),
      allowed_tools: z.object({
        mode: z.enum(['auto', 'required']),
        tools: z.array(referenceSchema).min(1).max(MAX_ALLOWED_TOOLS),
      }),
    }),
  ],
  "must be 'none', 'auto', 'required', one tool, or 'allowed_tools'",
);

export function chatToolChoice(
  choice: z.infer<typeof chatToolChoiceSchema>,
  functions: readonly ToolDefinition[],
  offered: readonly OfferedTool[],
): ToolChoice {
  if (typeof choice === 'string') return chosenMode(choice, functions.length + offered.length);
  const { mode, tools } =
    choice.type === 'allowed_tools' ? choice.allowed_tools : { mode: 'required' as const, tools: [choice] };
  return { mode, names: chosenTools(tools.map(referenceOf), functions, offered) };
}

function referenceOf(tool: z.infer<typeof referenceSchema>): ToolReference {
  if (tool.type === 'mcp') return { label: tool.server_label, name: tool.name };
  return tool.type === 'function' ? tool.function : tool.custom;
}
