import { matchesPattern } from '@toolgate/decision';
import { z } from 'zod';
import { flag, names, plainKey } from './entry-fields';
import type { FileSettings } from './file-settings';
import { patternsAfter, type ToolLimits } from './tool-limits';

/** Adds what a file's other settings say about one server's tools. False if they turn the whole server off. */
export type FileLimits = (settings: FileSettings, name: string, tools: ToolLimits) => boolean;

const MAX_RULES = 1000;
const TOO_MANY = `must hold at most ${MAX_RULES} names`;

const list = names.refine((given) => given.length <= MAX_RULES, TOO_MANY);
const mapOf = <T>(value: z.ZodType<T>): z.ZodType<Record<string, T>> =>
  z.record(z.string(), value).refine((given) => Object.keys(given).length <= MAX_RULES, TOO_MANY);
const switches = mapOf(flag);

const listsAt = (settings: FileSettings, ...paths: string[][]): string[] =>
  paths.flatMap((path) => settings.read(list, ...path) ?? []);

/** A server's name as it appears in the names of its tools. */
const inToolNames = (name: string): string => name.replace(/[^\w-]/g, '_');

/** A name that is no server's, and differs from this one only in case, width or punctuation, was meant for it. */
function isAmong(settings: FileSettings, listed: string[], name: string): boolean {
  const plain = (text: string): string => plainKey(text.normalize('NFKC'));
  const isSlip = (other: string): boolean => plain(other) === plain(name) && !settings.at('mcpServers', other);
  return listed.some((other) => matchesPattern(other, name) || isSlip(other));
}

const serverRule = z
  .object({ serverName: z.string(), serverUrl: z.string(), serverCommand: z.array(z.string()) })
  .partial();
const serverRules = z.array(serverRule).max(MAX_RULES);

export const claudeLimits: FileLimits = (settings, name, tools) => {
  const server = `mcp__${inToolNames(name)}`;
  const ofServer = (rules: string[]): string[] =>
    rules
      .map((rule) => rule.replace(/\(.*/s, ''))
      .flatMap((rule) => (rule === server ? '*' : patternsAfter(`${server}__`, rule)));
  tools.deny(ofServer(listsAt(settings, ['permissions', 'deny'], ['disallowedTools'], ['amp.tools.disable'])));
  tools.ask(ofServer(listsAt(settings, ['permissions', 'ask'])));

  const [url, command, args = []] = ['url', 'command', 'args'].map((field) => settings.at('mcpServers', name, field));
  const commandLine = JSON.stringify([command, args].flat());
  const isMeant = ({ serverName, serverUrl = '', serverCommand }: z.infer<typeof serverRule>): boolean =>
    serverName === name ||
    (typeof url === 'string' ? matchesPattern(serverUrl, url) : JSON.stringify(serverCommand) === commandLine);
  const isIn = (field: string): boolean | undefined => settings.read(serverRules, field)?.some(isMeant);
  const isListedOff = isAmong(settings, listsAt(settings, ['disabledMcpServers'], ['disabledMcpjsonServers']), name);
  return !isListedOff && !isIn('deniedMcpServers') && isIn('allowedMcpServers') !== false;
};

export const geminiLimits: FileLimits = (settings, name, tools) => {
  const prefixes = [`mcp_${name.replace(/[^\w.:-]/g, '_')}_`, `${inToolNames(name)}__`, `mcp__${inToolNames(name)}__`];
  for (const rule of listsAt(settings, ['tools', 'exclude'], ['excludeTools'])) {
    // A bare name is excluded from every server. One with brackets limits a built-in tool.
    const isBare = !/^mcp_|__|\(/.test(rule);
    tools.deny(isBare ? [rule] : prefixes.flatMap((prefix) => patternsAfter(prefix, rule)));
  }
  const allowed = listsAt(settings, ['mcp', 'allowed'], ['allowMCPServers']);
  const excluded = listsAt(settings, ['mcp', 'excluded'], ['excludeMCPServers']);
  const isAllowed = allowed.length === 0 || allowed.includes(name);
  return isAllowed && !isAmong(settings, excluded, name) && settings.read(flag, 'admin', 'mcp', 'enabled') !== false;
};

/** An agent of Amazon Q or Kiro has only the tools that it lists, as `@server` or `@server/tool`. */
export const agentLimits: FileLimits = (settings, name, tools) => {
  const ofServer = (rules: string[]): string[] =>
    rules.flatMap((rule) => patternsAfter(`@${name}/`, /^@[^/]*$/.test(rule) ? `${rule}/*` : rule));
  const listed = settings.at('tools');
  if (Array.isArray(listed) || typeof listed === 'string') {
    const rules = listsAt(settings, ['tools']);
    if (!rules.includes('@mcp')) tools.allowOnly(ofServer(rules));
  }
  tools.deny(ofServer(listsAt(settings, ['excludedTools'])));
  return true;
};

const effect = z.enum(['allow', 'ask', 'deny'], 'must be allow, ask or deny');
const permission = z.preprocess(
  (given) => (typeof given === 'string' ? { '*': given } : given),
  mapOf(z.union([effect, z.record(z.string(), effect)], 'must be allow, ask or deny')),
);
const permissions = z.array(z.object({ action: z.string(), resource: z.string().default('*'), effect })).max(MAX_RULES);

interface OpencodeRule {
  pattern: string;
  effect: z.infer<typeof effect>;
}

/** In the order in which opencode applies them. A rule on some inputs counts only if it denies. */
function opencodeRules(settings: FileSettings, name: string, ...at: string[]): OpencodeRule[] {
  const rules = [
    ...Object.entries(settings.read(switches, ...at, 'tools') ?? {}).map(
      ([action, isOn]) => ({ action, resource: '*', effect: isOn ? 'allow' : 'deny' }) as const,
    ),
    ...Object.entries(settings.read(permission, ...at, 'permission') ?? {}).flatMap(([action, given]) =>
      Object.entries(typeof given === 'string' ? { '*': given } : given).map(([resource, effect]) => ({
        action,
        resource,
        effect,
      })),
    ),
    ...(settings.read(permissions, ...at, 'permissions') ?? []),
  ];
  return rules.flatMap(({ action, resource, effect }) => {
    if (resource !== '*' && effect !== 'deny') return [];
    const patterns = action === name && effect === 'deny' ? ['*'] : patternsAfter(`${inToolNames(name)}_`, action);
    return patterns.map((pattern) => ({ pattern, effect }));
  });
}

/** The rules for all agents, and then what the default agent's own rules take away. */
export const opencodeLimits: FileLimits = (settings, name, tools) => {
  const usual = settings.read(z.string(), 'default_agent') ?? 'build';
  for (const at of [[], ['agent', usual], ['agents', usual]]) {
    const rules = opencodeRules(settings, name, ...at);
    tools.applyInOrder(rules.map(({ pattern, effect }) => ({ pattern, allows: effect !== 'deny' })));
    tools.ask(rules.filter(({ effect }) => effect === 'ask').map(({ pattern }) => pattern));
  }
  const others = ['agent', 'agents'].flatMap((field) =>
    settings
      .keys(field)
      .slice(0, 100)
      .filter((agent) => agent !== usual && opencodeRules(settings, name, field, agent).length > 0),
  );
  if (others.length > 0) tools.notes.add(`Left out: the rules of the agents ${others.join(', ')}.`);
  return true;
};

const zedPermission = z.enum(['allow', 'confirm', 'deny'], 'must be allow, confirm or deny');
const zedProfiles = mapOf(z.unknown());
const zedPermissions = mapOf(z.object({ default: zedPermission.optional() }));

/** The default profile's tools. One that another profile turns off is denied too, unless the default one names it. */
export const zedLimits: FileLimits = (settings, name, tools) => {
  const agent = settings.at('agent') === undefined ? 'assistant' : 'agent';
  const usual = settings.read(z.string(), agent, 'default_profile') ?? 'write';
  const toolsIn = (profile: string, state: boolean): string[] =>
    Object.entries(settings.read(switches, agent, 'profiles', profile, 'context_servers', name, 'tools') ?? {})
      .filter(([, isOn]) => isOn === state)
      .map(([tool]) => tool);
  const profiles = Object.keys(settings.read(zedProfiles, agent, 'profiles') ?? {});
  const named = toolsIn(usual, true);
  const hasAll = settings.read(flag, agent, 'profiles', usual, 'enable_all_context_servers');
  if (!(hasAll ?? (usual === 'write' || (usual !== 'minimal' && !profiles.includes(usual))))) tools.allowOnly(named);
  tools.deny(profiles.flatMap((profile) => toolsIn(profile, false)).filter((tool) => !named.includes(tool)));

  const own = Object.entries(settings.read(zedPermissions, agent, 'tool_permissions', 'tools') ?? {});
  const having = (...modes: string[]): string[] =>
    own.flatMap(([id, { default: mode = '' }]) => (modes.includes(mode) ? patternsAfter(`mcp:${name}:`, id) : []));
  tools.deny(having('deny'));
  tools.ask(having('confirm'));
  if (settings.read(zedPermission, agent, 'tool_permissions', 'default') === 'deny') {
    tools.allowOnly(having('allow', 'confirm'));
  }
  return true;
};
