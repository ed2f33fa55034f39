import { fieldName } from '@toolgate/contracts';
import { isJsonObject, type Json } from '@toolgate/exact-json';
import { FileError } from '../user-file/file-error';
import type { UserFile } from '../user-file/parse-user-file';

export interface FoundServer {
  name: string;
  /** A legal label that no other server in the file has. */
  label: string;
  line: number | undefined;
  entry: Json;
  /** The folder of the Claude Code project that lists it. */
  project: string | undefined;
  /** Why it is not to be imported. */
  skipped: string | null;
}

const LISTS = [['mcpServers'], ['servers'], ['mcp', 'servers'], ['mcp.servers']];
const MAX_SERVERS = 1000;

/** Every server in a client's file, wherever that client keeps them. */
export function findServers(file: UserFile): FoundServer[] {
  const at = (path: string[]): Json | undefined =>
    path.reduce<Json | undefined>((outer, step) => (isJsonObject(outer) ? outer[step] : undefined), file.value);
  const projects = at(['projects']);
  const projectLists = Object.keys(isJsonObject(projects) ? projects : {}).map((it) => ['projects', it, 'mcpServers']);
  const seen = new Set<string>();

  const servers = [...LISTS, ...projectLists].flatMap((path) => {
    const [list, field] = [at(path) ?? {}, fieldName(path)];
    if (!isJsonObject(list)) {
      throw new FileError(file.path, [{ line: file.lineOf(field), field, message: 'must map names to servers' }]);
    }
    const project = path[0] === 'projects' ? path[1] : undefined;
    const turnedOff = at([...path.slice(0, -1), 'disabledMcpServers']);
    return Object.entries(list).map(([name, entry = null]) => {
      const { disabled, enabled } = isJsonObject(entry) ? entry : {};
      const isOff = disabled === true || enabled === false || (Array.isArray(turnedOff) && turnedOff.includes(name));
      const identity = JSON.stringify([name, entry]);
      const skipped = isOff ? 'it is disabled' : seen.has(identity) ? 'it repeats an earlier entry' : null;
      if (!isOff) seen.add(identity);
      return { name, label: legalLabel(name), line: file.lineOf(`${field}.${name}`), entry, project, skipped };
    });
  });
  if (servers.length === 0 || servers.length > MAX_SERVERS) {
    const count = servers.length === 0 ? 'no' : `more than ${MAX_SERVERS}`;
    throw new FileError(file.path, [{ message: `has ${count} servers under mcpServers, servers or mcp.servers` }]);
  }
  separateLabels(servers.filter(({ skipped }) => !skipped));
  return servers;
}

function legalLabel(name: string): string {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  const words = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .match(/[A-Za-z\d-]+/g);
  return words?.join('_').slice(0, 64) ?? 'server';
}

/** A name that is already legal keeps its label, and the others get a number. */
function separateLabels(servers: FoundServer[]): void {
  const taken = new Set<string>();
  const isRenamed = ({ name, label }: FoundServer): number => Number(name !== label);
  for (const server of servers.sort((a, b) => isRenamed(a) - isRenamed(b))) {
    const stem = server.label.slice(0, 59);
    for (let count = 2; taken.has(server.label); count++) server.label = `${stem}_${count}`;
    taken.add(server.label);
  }
}
