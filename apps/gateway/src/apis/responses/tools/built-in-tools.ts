import type { JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';

/** A tool that the app runs and OpenAI's models know by heart. Any other model has to be told what it takes. */
interface BuiltInTool {
  readonly description: string;
  readonly parameters: JsonObject;
  /** The call's action or operation as its item has it. Undefined if the arguments do not make one. */
  action(written: unknown): JsonObject | undefined;
}

function builtIn(description: string, schema: z.ZodObject, defaults?: JsonObject): BuiltInTool {
  const { $schema, ...parameters } = z.toJSONSchema(schema, { io: 'input' });
  return {
    description,
    parameters: parameters as JsonObject,
    action(written) {
      const { data } = schema.safeParse(written);
      return data && { ...defaults, ...(data as JsonObject) };
    },
  };
}

const PATCH_FORMAT =
  "For create_file: every line of the file, each after a '+'. For update_file: hunks that begin with a line '@@', " +
  "whose lines begin with ' ' (context), '-' (removed) or '+' (added). For delete_file: empty.";

export const BUILT_IN_TOOLS: ReadonlyMap<unknown, BuiltInTool> = new Map([
  [
    'local_shell',
    builtIn(
      "Runs one program on the user's machine and returns its output.",
      z.object({
        command: z.array(z.string()).describe('The program and its arguments, such as ["bash", "-lc", "ls"]'),
        working_directory: z.string().optional(),
        timeout_ms: z.number().optional(),
      }),
      { type: 'exec', env: {} },
    ),
  ],
  [
    'shell',
    builtIn(
      "Runs shell commands on the user's machine and returns the output of each.",
      z.object({
        commands: z.array(z.string()),
        timeout_ms: z.number().optional(),
        max_output_length: z.number().optional(),
      }),
    ),
  ],
  [
    'apply_patch',
    builtIn(
      'Creates, changes or deletes one file.',
      z.object({
        type: z.enum(['create_file', 'update_file', 'delete_file']),
        path: z.string(),
        diff: z.string().optional().describe(PATCH_FORMAT),
      }),
      { diff: '' },
    ),
  ],
]);
