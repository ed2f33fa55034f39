import { resolve } from 'node:path';
import { fieldName, sourceInputSchema, type SourceInput } from '@toolgate/contracts';
import { outboundHeaderProblem } from '@toolgate/egress';
import { z } from 'zod';
import type { ClientVariables } from './client-variables';
import { EntryError } from './entry-error';
import type { FoundServer } from './find-servers';
import { unwrapMcpRemote } from './unwrap-mcp-remote';

/** An entry of the commands file, less its tenants. */
export interface LocalCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
}

export interface Converted {
  source: SourceInput;
  command?: LocalCommand;
  /** What was changed or left out on the way. */
  notes: string[];
}

const text = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const pairs = z.record(z.string(), text).default({});

const entrySchema = z.object(
  {
    type: z
      .string()
      .regex(/^(stdio|sse|http|streamable[-_]?http)$/i, 'must be stdio, http or sse')
      .optional(),
    url: z.string().optional(),
    headers: pairs,
    command: z.string().min(1).optional(),
    args: z.array(text).default([]),
    env: pairs,
    cwd: z.string().optional(),
    description: z.string().optional(),
    disabledTools: z.array(z.string()).optional(),
    disabled: z.boolean().optional(),
    enabled: z.boolean().optional(),
  },
  'must have a url or a command',
);
type Entry = z.infer<typeof entrySchema>;

/** A client's entry as a source. Throws an EntryError if it cannot be one. */
export function convertServer({ label, entry: given }: FoundServer, variables: ClientVariables): Converted {
  const entry = parsed(entrySchema, given);
  const { url, command, headers, env } = entry;
  if ((url === undefined) === (command === undefined)) throw new EntryError('must have either a url or a command');
  const unusable = url === undefined ? ['headers'] : ['args', 'env', 'cwd'];
  const left = Object.entries(given as object)
    .filter(([field, value]) => !/^(\[\]|\{\})$/.test(JSON.stringify(value)) && isLeftOut(field, unusable))
    .map(([field]) => field);
  const notes: string[] = [];

  const wrapped = command === undefined ? null : unwrapMcpRemote([command, ...entry.args]);
  const remote = url === undefined ? wrapped : { url, headers, sseOnly: entry.type?.toLowerCase() === 'sse' };
  let target: object = { command: label };
  if (remote) {
    const own = wrapped ? env : {};
    const isReserved = (name: string): boolean => outboundHeaderProblem(name, '') !== null;
    const names = Object.keys(remote.headers);
    const sent = Object.entries(remote.headers).filter(([name]) => !isReserved(name));
    left.push(...names.filter(isReserved).map((name) => `the header ${name}`));
    target = {
      url: variables.resolve(remote.url, own),
      headers: Object.fromEntries(sent.map(([name, value]) => [name, variables.resolve(value, own)])),
      transport: remote.sseOnly ? 'sse' : 'auto',
    };
  }
  if (wrapped) {
    const unused = Object.keys(env).filter((name) => !entry.args.some((arg) => arg.includes(`\${${name}}`)));
    left.push(...wrapped.otherOptions, ...unused.map((name) => `env.${name}`));
    notes.push('It is reached directly, without mcp-remote. If it uses OAuth, connect it in the console.');
  }
  const local = remote ? undefined : localCommand(entry, variables);
  if (variables.read.size > 0) notes.push(`It takes the value of ${[...variables.read].join(', ')}.`);
  if (variables.deferred.size > 0) notes.push(`The gateway needs ${[...variables.deferred].join(', ')} set.`);
  if (left.length > 0) notes.push(`Left out: ${left.join(', ')}.`);
  const fields = { ...target, description: entry.description, denied_tools: entry.disabledTools };
  return { source: parsed(sourceInputSchema, fields), command: local, notes };
}

function isLeftOut(field: string, unusable: readonly string[]): boolean {
  return unusable.includes(field) || !Object.hasOwn(entrySchema.shape, field);
}

/** Editors start a project's servers in its folder. */
function localCommand({ command = '', args, env, cwd }: Entry, variables: ClientVariables): LocalCommand {
  const folder = cwd === undefined ? variables.workspace : variables.defer(cwd);
  return {
    command: variables.defer(command),
    args: args.map((arg) => variables.defer(arg)),
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, variables.defer(value)])),
    cwd: folder?.startsWith('.') ? resolve(variables.workspace ?? '', folder) : folder,
  };
}

function parsed<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
  throw new EntryError(path.length > 0 ? `${fieldName(path)}: ${message}` : message);
}
