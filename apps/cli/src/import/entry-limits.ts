import { isJsonObject, type Json } from '@toolgate/exact-json';
import { z } from 'zod';
import type { ClientFormat } from './client-formats';
import { EntryError } from './entry-error';
import { type EntryFields, flag, names, plainKey } from './entry-fields';
import type { ToolLimits } from './tool-limits';

const ON_SWITCHES = ['enabled', 'enable', 'isenabled', 'active', 'isactive'];
const OFF_SWITCHES = ['disabled', 'disable', 'isdisabled'];
const ALLOW_LISTS = ['enabledTools', 'includeTools', 'includedTools', 'allowedTools', 'allowTools'];
const DENY_LISTS = ['disabledTools', 'excludeTools', 'excludedTools', 'deniedTools', 'disallowedTools', 'blockedTools'];

const MAY_LIMIT = /tool|deny|denied|block|exclu|includ|disab|^enab|allow|whitelist|blacklist|permission/;
/** These spare the user a question or tune the client, and hide no tool. */
const HARMLESS = /^(alwaysallow|auto(allow|approve)|supportsparalleltoolcalls|defer|omittoolsfrom)|timeout/;

const ASKING_MODES = ['prompt', 'writes'];
const toolTable = z.record(
  z.string(),
  z.union(
    [
      flag,
      z.array(z.string()),
      z.looseObject({ enabled: flag.optional(), disabled: flag.optional(), approval_mode: z.string().optional() }),
    ],
    'must be true, false, or the settings of a tool',
  ),
);

export function isSwitchedOff(entry: Json): boolean {
  return Object.entries(isJsonObject(entry) ? entry : {}).some(([name, value]) =>
    (value === true ? OFF_SWITCHES : value === false ? ON_SWITCHES : []).includes(plainKey(name)),
  );
}

/** Adds what an entry's own fields say about its tools. */
export function readToolLimits(fields: EntryFields, { hasExactNames }: ClientFormat, tools: ToolLimits): void {
  const switches = [...fields.all(flag, ...ON_SWITCHES).map((isOn) => !isOn), ...fields.all(flag, ...OFF_SWITCHES)];
  if (switches.includes(true)) tools.allowOnly([]);
  // Gemini CLI lets a name be followed by brackets.
  const bare = (list: string[]): string[] => list.map((name) => name.replace(/(?<=.)\(.*/s, ''));
  const allowOnly = (list: string[]): void => {
    const matching = list.filter((name) => !hasExactNames || !name.includes('*'));
    if (matching.length < list.length)
      tools.notes.add('An allowed name with * matches no tool in its client, or here.');
    tools.allowOnly(matching);
  };
  for (const list of fields.all(names, ...ALLOW_LISTS)) allowOnly(bare(list));
  for (const list of fields.all(names, ...DENY_LISTS)) tools.deny(bare(list));
  // For Goose, an empty list means all.
  for (const list of fields.all(names, 'available_tools')) if (list.length > 0) allowOnly(list);
  if (ASKING_MODES.includes(fields.one(z.string(), 'default_tools_approval_mode') ?? '')) tools.ask(['*']);

  if (!isJsonObject(fields.peek('tools'))) {
    for (const list of fields.all(names, 'tools')) tools.allowOnly(list);
    return;
  }
  for (const [name, setting] of Object.entries(fields.one(toolTable, 'tools') ?? {})) {
    if (Array.isArray(setting)) {
      if (name === 'include') tools.allowOnly(setting);
      else if (name === 'exclude') tools.deny(setting);
      else throw notUnderstood(`tools.${name}`);
    } else if (typeof setting === 'boolean') {
      if (!setting) tools.deny([name]);
    } else if (setting.enabled === false || setting.disabled || setting.approval_mode === 'deny') tools.deny([name]);
    else if (ASKING_MODES.includes(setting.approval_mode ?? '')) tools.ask([name]);
  }
}

/** Call it once every known field is read. Leaving out a field that hides tools would make them callable. */
export function requireNoUnknownLimit(fields: EntryFields): void {
  const unknown = fields.unread().find(({ key }) => MAY_LIMIT.test(key) && !HARMLESS.test(key));
  if (unknown) throw notUnderstood(unknown.path);
}

const notUnderstood = (field: string): EntryError =>
  new EntryError(`${field}: is not known, and may limit the tools; write enabledTools or disabledTools, or remove it`);
