import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fieldName, SettingsError, valueSecrets, type Environment, type MaskChoices } from '@toolgate/contracts';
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
  /** What is secret in `env`, and in the variables that `env` and `args` refer to. */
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
  mask: z
    .record(z.string(), z.stringbool({ truthy: ['true'], falsy: ['false'], error: 'must be true or false' }))
    .default({}),
  cwd: text.default('.'),
  tenants: z.array(text),
});
const version = z.literal('1', 'must be 1').optional();
const mapForm = z.strictObject({ version, commands: z.record(z.string(), entry) });
const listForm = z.strictObject({ version, commands: z.array(entry.extend({ name: text.min(1) })) });

/** One `${variable}` in `env` or `args`. `role` is the variable or option that it fills. */
interface Reference {
  variable: string;
  role: string;
  value: string;
}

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
  for (const { at, name, command, args, env, mask, cwd, tenants } of entries) {
    if (byName.has(name)) throw refuse(['commands', at, 'name'], 'is used twice');
    const references: Reference[] = [];
    const expand = (template: string, role: string | null, ...field: PropertyKey[]): string =>
      template.replace(/\$(\$?)\{(\w+)\}/g, (whole, escaped: string, variable: string) => {
        if (escaped) return whole.slice(1);
        const value = Object.hasOwn(environment, variable) ? environment[variable] : undefined;
        if (value === undefined) throw refuse(['commands', at, ...field], `the variable ${variable} is not set`);
        if (role !== null) references.push({ variable, role, value });
        return value;
      });
    const expandedEnv = Object.fromEntries(
      Object.entries(env).map(([key, item]) => [key, expand(item, key, 'env', key)]),
    );
    const expandedArgs = args.map((arg, index) => expand(arg, optionOf(args, index), 'args', index));
    const known = [...Object.keys(env), ...references.map(({ variable }) => variable)];
    const unknown = Object.keys(mask).find((chosen) => !known.includes(chosen));
    if (unknown !== undefined) throw refuse(['commands', at, 'mask', unknown], 'is not a variable of this command');
    byName.set(name, {
      name,
      command: expand(command, null, 'command'),
      args: expandedArgs,
      env: expandedEnv,
      cwd: resolve(dirname(path), expand(cwd, null, 'cwd')),
      tenants,
      secrets: commandSecrets(expandedEnv, references, mask),
    });
  }
  return new Commands(byName);
}

/** The option whose value an argument is, as in `--token=x` or `--token x`. Empty if there is none. */
function optionOf(args: readonly string[], index: number): string {
  return /^(--[\w-]+)=/.exec(args[index] ?? '')?.[1] ?? /^--[\w-]+$/.exec(args[index - 1] ?? '')?.[0] ?? '';
}

/** A reference is judged under both of its names, unless `mask` has one of them. */
function commandSecrets(env: Record<string, string>, references: readonly Reference[], mask: MaskChoices): string[] {
  const referred = references.flatMap(({ variable, role, value }) => {
    const chosen = [variable, role].find((name) => Object.hasOwn(mask, name));
    return (chosen ? [chosen] : [variable, role]).flatMap((name) => valueSecrets(name, value, mask));
  });
  return [
    ...new Set([...referred, ...Object.entries(env).flatMap(([name, value]) => valueSecrets(name, value, mask))]),
  ];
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
