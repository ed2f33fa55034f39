import { isAbsolute, resolve, win32 } from 'node:path';
import { z } from 'zod';
import type { ClientFormat } from './client-formats';
import { type ClientVariables, withHome } from './client-variables';
import { type EntryFields, pairs, text } from './entry-fields';

/** An entry of the commands file, less its tenants. */
export interface LocalCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
}

const list = z.array(text, 'must be a list');
const program = z.union([z.string().trim(), list], 'must be text, or a list of it');
const passedOn = z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]));

/** The program and its arguments, as typed. Empty if the entry has none. */
export function readCommandLine(fields: EntryFields): string[] {
  const given = fields.one(program, 'command', 'cmd', 'path');
  if (!given?.length) return [];
  const args = fields.one(list, 'args') ?? [];
  if (typeof given !== 'string') return [...given, ...args];
  // Cursor takes a whole command line here. A path may have spaces of its own.
  const isWholeLine = args.length === 0 && /^[\w.-]+\s/.test(given);
  if (!isWholeLine) return [given, ...args];
  const words = given.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

export const readEnv = (fields: EntryFields): Record<string, string> =>
  fields.one(pairs, 'env', 'environment', 'envs') ?? {};

/** The variables that the client hands on from its own environment. */
export const readPassedOn = (fields: EntryFields): string[] => fields.all(passedOn, 'env_vars', 'env_keys').flat();

export function localCommand(
  commandLine: readonly string[],
  fields: EntryFields,
  format: ClientFormat,
  variables: ClientVariables,
): LocalCommand {
  const forms = format.isRemoteOnly ? [] : format.references;
  const [command = '', ...args] = commandLine.map((word) => variables.defer(word, forms));
  const typed = readEnv(fields);
  const env = [
    ...readPassedOn(fields)
      .filter((name) => !Object.hasOwn(typed, name))
      .map((name) => [name, variables.passOn(name)] as const),
    ...Object.entries(typed).map(([name, value]) => [name, variables.defer(value, forms, true)] as const),
  ];
  // Editors start a project's servers in its folder.
  const cwd = fields.one(z.string(), 'cwd', 'working_directory');
  const folder = cwd ? withHome(variables.defer(cwd, forms)) : variables.workspace;
  const isRelative =
    folder !== undefined && !folder.startsWith('${') && !isAbsolute(folder) && !win32.isAbsolute(folder);
  return {
    command: withHome(command),
    args,
    env: Object.fromEntries(env),
    cwd: isRelative ? resolve(variables.workspace ?? '', folder) : folder,
  };
}
