import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fieldName, SettingsError, type Environment } from '@toolgate/contracts';
import { stripComments } from 'jsonc-parser';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';

export interface Command {
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  tenants: string[];
  /** The values of `env`, and of each variable that the entry refers to. */
  secrets: string[];
}

/** The stdio servers that this gateway may start. Nothing but the file can add one. */
export class Commands {
  constructor(private readonly byName: ReadonlyMap<string, Command> = new Map()) {}

  find(name: string, tenant: string): Command | undefined {
    const command = this.byName.get(name);
    return command?.tenants.some((allowed) => allowed === tenant || allowed === '*') ? command : undefined;
  }

  allows(name: string, tenant: string): boolean {
    return this.find(name, tenant) !== undefined;
  }
}

const text = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');
const entry = z.strictObject({
  command: text.min(1, 'must not be empty'),
  args: z.array(text).default([]),
  env: z.record(z.string().regex(/^[^=\0]+$/, 'is not a variable name'), text).default({}),
  cwd: text.default('.'),
  tenants: z.array(text),
});
const version = z.literal('1', 'must be 1').optional();
const mapForm = z.strictObject({ version, commands: z.record(z.string(), entry) });
const listForm = z.strictObject({ version, commands: z.array(entry.extend({ name: text.min(1) })) });

type Refuse = (path: readonly PropertyKey[], problem: string) => SettingsError;

/** Reads the file of TOOLGATE_COMMANDS_FILE: YAML, or JSON with comments. An error never quotes a value. */
export function loadCommands(path: string, environment: Environment = process.env): Commands {
  const { value, refuse } = readDocument(path);
  const isList = Array.isArray((value as { commands?: unknown } | null)?.commands);
  const parsed = (isList ? listForm : mapForm).safeParse(value ?? { commands: {} }, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (!parsed.success) {
    // A misspelt field is also a missing one; the spelling is the cause.
    const { issues } = parsed.error;
    const issue = (issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]) as z.core.$ZodIssue;
    if (issue.code === 'unrecognized_keys') throw refuse([...issue.path, ...issue.keys.slice(0, 1)], 'unknown field');
    throw refuse(issue.path, issue.message);
  }
  const { commands } = parsed.data;
  const entries = Array.isArray(commands)
    ? commands.map((command, at) => ({ at, ...command }))
    : Object.entries(commands).map(([name, command]) => ({ at: name, name, ...command }));

  const byName = new Map<string, Command>();
  for (const { at, name, command, args, env, cwd, tenants } of entries) {
    if (byName.has(name)) throw refuse(['commands', at, 'name'], 'is used twice');
    const secrets: string[] = [];
    const expand = (template: string, ...field: PropertyKey[]): string =>
      template.replace(/\$(\$?)\{(\w+)\}/g, (whole, escaped: string, variable: string) => {
        if (escaped) return whole.slice(1);
        const found = Object.hasOwn(environment, variable) ? environment[variable] : undefined;
        if (found === undefined) throw refuse(['commands', at, ...field], `the variable ${variable} is not set`);
        if (field[0] === 'env' || field[0] === 'args') secrets.push(found);
        return found;
      });
    const expandedEnv = Object.fromEntries(Object.entries(env).map(([key, item]) => [key, expand(item, 'env', key)]));
    byName.set(name, {
      name,
      command: expand(command, 'command'),
      args: args.map((arg, index) => expand(arg, 'args', index)),
      env: expandedEnv,
      cwd: resolve(dirname(path), expand(cwd, 'cwd')),
      tenants,
      secrets: [...new Set([...secrets, ...Object.values(expandedEnv)])].filter(Boolean),
    });
  }
  return new Commands(byName);
}

function readDocument(path: string): { value: unknown; refuse: Refuse } {
  const failure = (problem: string): SettingsError => new SettingsError(`TOOLGATE_COMMANDS_FILE: ${path}${problem}`);
  let source: string;
  try {
    source = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw failure(syscall ? ` cannot be read (${code})` : ' is not UTF-8 text');
  }
  const lineCounter = new LineCounter();
  const onLine = (offset: number): string => `, line ${lineCounter.linePos(offset).line}`;
  // JSON is YAML once its comments are blanked. Every scalar is read as text, so `1.10` and `no` stay as typed.
  const yaml = /\.jsonc?$/i.test(path) ? stripComments(source, ' ') : source;
  const document = parseDocument(yaml, { schema: 'failsafe', merge: true, lineCounter, logLevel: 'error' });
  const [error] = document.errors;
  if (error) throw failure(`${onLine(error.pos[0])}: syntax error (${error.code.toLowerCase().replaceAll('_', ' ')})`);

  const lineOf = (field: readonly PropertyKey[]): string => {
    const node = document.getIn(field, true);
    return isNode(node) && node.range ? onLine(node.range[0]) : field.length > 0 ? lineOf(field.slice(0, -1)) : '';
  };
  const refuse: Refuse = (field, problem) => failure(`${lineOf(field)}: ${fieldName(field) || 'the file'}: ${problem}`);
  try {
    return { value: document.toJS() || null, refuse };
  } catch {
    throw failure(': an alias (a value that starts with *) has no anchor; put the value in quotes');
  }
}
