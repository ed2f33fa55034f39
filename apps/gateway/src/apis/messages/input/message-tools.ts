import { invalidField, parseInput } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { OfferedTool } from '@toolgate/tool-call';
import { z } from 'zod';
import { cacheControlSchema, cacheMark } from './content-blocks';
import { parseToolset, type McpToolset } from './mcp-servers';
import { notBuilt, NOT_BUILT } from './not-built';

/** Tools that Anthropic defines and the app runs. Those that Anthropic runs would act outside the loop. */
const DEFINED_BY_ANTHROPIC = /^(bash|text_editor|memory|computer)_\d+$/;

const name = z.string().min(1).max(256);
const definedSchema = z.object({ name, defer_loading: notBuilt });
export const customSchema = z.strictObject({
  type: z.literal('custom').nullish(),
  name,
  description: z.string().nullish(),
  input_schema: z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object'),
  input_examples: z.array(z.unknown()).nullish(),
  strict: z.boolean().nullish(),
  cache_control: cacheControlSchema,
  eager_input_streaming: z.boolean().nullish(),
  allowed_callers: z.array(z.literal('direct', NOT_BUILT)).nullish(),
  defer_loading: notBuilt,
});

type ToolEntry = ToolDefinition | McpToolset;

interface MessageTools {
  /** In the request's order. */
  readonly entries: ToolEntry[];
  readonly functions: ToolDefinition[];
  readonly toolsets: McpToolset[];
  /** The fields that no other provider can honour. */
  readonly anthropicOnly: string[];
}

export function parseTools(tools: readonly Json[]): MessageTools {
  const anthropicOnly: string[] = [];
  const entries = tools.map((value, index): ToolEntry => {
    const at = ['tools', index];
    if (!isJsonObject(value)) throw invalidField(`tools[${index}]`, 'must be an object');
    if (value.type === 'mcp_toolset') return parseToolset(value, at);
    const native = { dialect: 'anthropic', value } as const;
    if (typeof value.type === 'string' && value.type !== 'custom') {
      if (!DEFINED_BY_ANTHROPIC.test(value.type)) {
        throw invalidField(`tools[${index}].type`, `'${value.type.slice(0, 64)}' ${NOT_BUILT}`);
      }
      anthropicOnly.push(`tools[${index}].type`);
      return { name: parseInput(definedSchema, value, at).name, parameters: {}, native };
    }
    const tool = parseInput(customSchema, value, at);
    if (tool.input_examples?.length) anthropicOnly.push(`tools[${index}].input_examples`);
    return {
      name: tool.name,
      description: tool.description ?? undefined,
      parameters: tool.input_schema,
      strict: tool.strict ?? undefined,
      native,
    };
  });
  return {
    entries,
    functions: entries.filter((entry) => 'parameters' in entry),
    toolsets: entries.filter((entry) => 'label' in entry),
    anthropicOnly,
  };
}

/** A cache mark covers all that comes before it, so each toolset stands where the request put it. */
export function toolList(entries: readonly ToolEntry[], offered: readonly OfferedTool[]): ToolDefinition[] {
  const unplaced = new Set(offered);
  const placed = entries.flatMap((entry) => {
    if ('parameters' in entry) return entry;
    const own = offered.filter((tool) => tool.label === entry.label && unplaced.delete(tool));
    const options = cacheMark(entry);
    return own.map(({ definition }, index) =>
      options && index === own.length - 1 ? { ...definition, options } : definition,
    );
  });
  return [...placed, ...Array.from(unplaced, ({ definition }) => definition)];
}
