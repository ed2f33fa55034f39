import { dirname, resolve } from 'node:path';
import { maskPath, type Environment, type SourceInput } from '@toolgate/contracts';
import { matchesAnyPattern } from '@toolgate/decision';
import { isJsonObject } from '@toolgate/exact-json';
import type { UserFile } from '../user-file/parse-user-file';
import type { ClientName } from './client-names';
import { ClientVariables } from './client-variables';
import { convertServer, type Converted } from './convert-server';
import { EntryError } from './entry-error';
import { FileSettings } from './file-settings';
import { findServers, type FoundServer } from './find-servers';

type Address = Pick<SourceInput, 'url' | 'command'>;
type Existing = Address & Partial<Pick<SourceInput, 'allowed_tools' | 'denied_tools'>>;

/** What becomes of one server in the file. */
export interface Planned extends Partial<Converted> {
  name: string;
  label: string;
  line: number | undefined;
  status: 'added' | 'present' | 'skipped' | 'failed';
  /** Why it is not added. */
  reason: string | null;
}

const WIDER = 'That source may allow tools which this file disables. Check its allowed and denied tools.';

/** `existing` is never changed: a server that clashes with one of its sources is left out. */
export function planImport(
  file: UserFile,
  existing: Record<string, Existing>,
  env: Environment,
  client?: ClientName,
): Planned[] {
  const settings = new FileSettings(file);
  const around = { env, folder: dirname(resolve(file.path)), inputDefault: inputDefaults(settings) };
  const registered = new Map(Object.entries(existing).map(([label, source]) => [label, addressOf(source)]));
  const labelAt = new Map([...registered].map(([label, address]) => [address, label]));

  function planServer(server: FoundServer): Omit<Planned, 'name' | 'label' | 'line'> {
    if (server.skipped) return { status: 'skipped', reason: server.skipped };
    const variables = new ClientVariables({ ...around, workspace: server.project ?? workspaceOf(file.path) });
    const converted = convertServer(server, settings, variables);
    const address = addressOf(converted.source);
    // A second label for a registered server would escape the rules that name the first.
    const existingLabel = registered.get(server.label) === address ? server.label : labelAt.get(address);
    if (existingLabel !== undefined) {
      const reason = `the source '${existingLabel}' has this address, and is left as it is`;
      const notes = allowsMore(existing[existingLabel] as Existing, converted.source) ? [WIDER] : [];
      return { status: 'present', reason, command: converted.command, notes };
    }
    if (!registered.has(server.label)) return { status: 'added', reason: null, ...converted };
    throw new EntryError(`the source '${server.label}' has another address; rename the entry to add it`);
  }

  return findServers(settings, client).map((server) => {
    const { name, label, line } = server;
    try {
      return { name, label, line, ...planServer(server) };
    } catch (error) {
      if (!(error instanceof EntryError)) throw error;
      return { name, label, line, status: 'failed', reason: error.message };
    }
  });
}

/** A source's address for comparing, without the parts of a URL that the admin API masks. */
function addressOf({ url, command }: Address): string {
  if (url === null) return `command ${command}`;
  const { origin, pathname } = new URL(url);
  return origin + maskPath(pathname).replace(/\/$/, '');
}

function allowsMore({ allowed_tools: allowed, denied_tools: denied = [] }: Existing, wanted: SourceInput): boolean {
  const isOutside = (name: string): boolean => !matchesAnyPattern(wanted.allowed_tools ?? ['*'], name);
  const isCallable = (name: string): boolean =>
    !matchesAnyPattern(denied, name) && (name.includes('*') || matchesAnyPattern(allowed ?? ['*'], name));
  return (allowed ?? ['*']).some(isOutside) || wanted.denied_tools.some(isCallable);
}

/** The defaults of VS Code's `inputs`. */
function inputDefaults(settings: FileSettings): (id: string) => string | undefined {
  const inputs = [settings.at('inputs'), settings.at('mcp', 'inputs'), settings.at('mcp.inputs')].flat();
  const defaults = new Map(inputs.filter(isJsonObject).map((input) => [input.id, input.default]));
  return (id) => {
    const given = defaults.get(id);
    return typeof given === 'string' && given !== '' ? given : undefined;
  };
}

/** The project that a file belongs to. */
function workspaceOf(path: string): string | undefined {
  const whole = resolve(path).replaceAll('\\', '/');
  const inProject =
    /\/(\.(vscode|cursor|gemini|qwen|codex|zed|roo|amazonq|kiro\/settings|devcontainer)\/[^/]+|\.mcp\.json|(?<!\/opencode\/)opencode\.jsonc?|[^/]+\.code-workspace)$/i;
  const found = inProject.exec(whole);
  return found ? resolve(whole.slice(0, found.index + 1)) : undefined;
}
