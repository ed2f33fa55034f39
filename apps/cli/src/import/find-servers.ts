import { fieldName } from '@toolgate/contracts';
import { isJsonObject, type Json } from '@toolgate/exact-json';
import { FileError } from '../user-file/file-error';
import type { UserFile } from '../user-file/parse-user-file';
import { type ClientFormat, formatOf } from './client-formats';
import type { ClientName } from './client-names';
import { names } from './entry-fields';
import { isSwitchedOff } from './entry-limits';
import type { FileSettings } from './file-settings';
import { legalLabel, separateLabels } from './labels';
import { ToolLimits } from './tool-limits';

export interface FoundServer {
  name: string;
  /** A legal label that no other server in the file has. */
  label: string;
  line: number | undefined;
  entry: Json;
  format: ClientFormat;
  /** What the rest of the file says about its tools. */
  tools: ToolLimits;
  /** The folder of the Claude Code project that lists it. */
  project: string | undefined;
  /** Why it is not to be imported. */
  skipped: string | null;
}

interface Listed {
  name: string;
  field: string;
  entry: Json;
}

const LISTS = [
  ['mcpServers'],
  ['servers'],
  ['mcp'],
  ['mcp', 'servers'],
  ['mcp.servers'],
  ['mcp_servers'],
  ['context_servers'],
  ['extensions'],
  ['amp.mcpServers'],
  ['settings', 'mcp', 'servers'],
  ['settings', 'mcp.servers'],
  ['customizations', 'vscode', 'mcp', 'servers'],
];
const MAX_SERVERS = 1000;

/** Every server in a client's file, wherever that client keeps them. */
export function findServers(settings: FileSettings, client?: ClientName): FoundServer[] {
  const { file } = settings;
  const projects = settings.keys('projects');
  const lists = [...LISTS, ...projects.map((project) => ['projects', project, 'mcpServers'])]
    .map((path) => ({ path, listed: listedAt(settings, path) }))
    .filter(({ listed }) => listed.length > 0);
  const count = lists.reduce((sum, { listed }) => sum + listed.length, 0);
  if (count === 0 || count > MAX_SERVERS) {
    const places = 'mcpServers, servers, mcp, mcp_servers, context_servers or extensions';
    const message = count === 0 ? `has no servers under ${places}` : `has more than ${MAX_SERVERS} servers`;
    throw new FileError(file.path, [{ message }]);
  }

  const offIn = (project: string): string[] => settings.read(names, 'projects', project, 'disabledMcpServers') ?? [];
  const offSomewhere = new Set(projects.flatMap(offIn));
  const seen = new Set<string>();
  const servers = lists.flatMap(({ path, listed }) => {
    const format = formatOf(settings, path, client);
    const project = path[0] === 'projects' ? path[1] : undefined;
    return listed.map(({ name, field, entry }): FoundServer => {
      const tools = new ToolLimits();
      const isOn = format.limits.every((limits) => limits(settings, name, tools));
      const isOff = !isOn || isSwitchedOff(entry) || (project !== undefined && offIn(project).includes(name));
      if (project === undefined && offSomewhere.has(name)) tools.notes.add('Some projects have it disabled.');
      const identity = JSON.stringify([name, entry]);
      const skipped = isOff
        ? 'it is disabled'
        : (whyNoServer(entry) ?? (seen.has(identity) ? 'it repeats an earlier entry' : null));
      if (!isOff) seen.add(identity);
      const place = { name, label: legalLabel(name), line: file.lineOf(field), project };
      return { ...place, entry: withNumbersAsTyped(file, entry, field), format, tools, skipped };
    });
  });
  separateLabels(servers.filter(({ skipped }) => !skipped));
  return servers;
}

function listedAt(settings: FileSettings, path: string[]): Listed[] {
  const [list = {}, at] = [settings.at(...path), fieldName(path)];
  if (Array.isArray(list) && at === 'mcpServers') {
    return list.map((entry, index) => {
      const { name, uses } = isJsonObject(entry) ? entry : {};
      const given = [name, uses].find((it) => typeof it === 'string');
      return { name: given ?? `server ${index + 1}`, field: `${at}[${index}]`, entry };
    });
  }
  // Other clients keep settings under `mcp` and `extensions`, and opencode may call a server `servers`.
  const isShared = at === 'mcp' || at === 'extensions';
  const isEntry = (value: Json | undefined): boolean => isJsonObject(value) && typeof value.type === 'string';
  if (at === 'mcp.servers' && isEntry(list)) return [];
  if (!isJsonObject(list)) {
    if (isShared) return [];
    throw settings.problem(path, 'must map names to servers');
  }
  return Object.entries(list).flatMap(([name, entry = null]) => {
    const field = `${at}.${name}`;
    if (field === 'mcp.serverCommand') return { name, field, entry: { command: entry } };
    const isSetting = !isJsonObject(entry) || ['servers', 'timeout', 'discovery'].includes(name);
    return name === '$schema' || (isShared && isSetting && !isEntry(entry)) ? [] : { name, field, entry };
  });
}

/** Goose and Zed list their own extensions among the servers. */
function whyNoServer(entry: Json): string | null {
  if (!isJsonObject(entry)) return null;
  const isOwn = ['builtin', 'platform', 'frontend', 'inline_python'].some((type) => type === entry.type);
  const isExtension = (entry.source === 'extension' || 'settings' in entry) && !entry.command && !entry.url;
  return isOwn || isExtension ? 'it is an extension that only its own client can run' : null;
}

/** `1.10` and `007` are meant as text, and a long id must keep its digits. */
function withNumbersAsTyped(file: UserFile, value: Json, field: string): Json {
  if (typeof value === 'number') return file.typed(field) ?? value;
  if (Array.isArray(value)) return value.map((item, index) => withNumbersAsTyped(file, item, `${field}[${index}]`));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item = null]) => [name, withNumbersAsTyped(file, item, `${field}.${name}`)]),
  );
}
