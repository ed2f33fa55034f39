import { basename, dirname, resolve } from 'node:path';
import { maskPath, type Environment, type SourceInput } from '@toolgate/contracts';
import type { UserFile } from '../user-file/parse-user-file';
import { ClientVariables } from './client-variables';
import { convertServer, type Converted } from './convert-server';
import { EntryError } from './entry-error';
import { findServers, type FoundServer } from './find-servers';

type Address = Pick<SourceInput, 'url' | 'command'>;

/** What becomes of one server in the file. */
export interface Planned extends Partial<Converted> {
  name: string;
  label: string;
  line: number | undefined;
  status: 'added' | 'present' | 'skipped' | 'failed';
  /** Why it is not added. */
  reason: string | null;
}

/** `existing` is never changed: a server that clashes with one of its sources is left out. */
export function planImport(file: UserFile, existing: Record<string, Address>, env: Environment): Planned[] {
  const registered = new Map(Object.entries(existing).map(([label, source]) => [label, addressOf(source)]));
  const labelAt = new Map([...registered].map(([label, address]) => [address, label]));

  function planServer(server: FoundServer): Omit<Planned, 'name' | 'label' | 'line'> {
    if (server.skipped) return { status: 'skipped', reason: server.skipped };
    const converted = convertServer(server, new ClientVariables(env, server.project ?? workspaceOf(file.path)));
    const address = addressOf(converted.source);
    // A second label for a registered server would escape the rules that name the first.
    const existingLabel = registered.get(server.label) === address ? server.label : labelAt.get(address);
    if (existingLabel !== undefined) {
      const reason = `the source '${existingLabel}' has this address, and is left as it is`;
      return { status: 'present', reason, command: converted.command };
    }
    if (!registered.has(server.label)) return { status: 'added', reason: null, ...converted };
    throw new EntryError(`the source '${server.label}' has another address; rename the entry to add it`);
  }

  return findServers(file).map((server) => {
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

function workspaceOf(path: string): string | undefined {
  const folder = dirname(resolve(path));
  if (['.vscode', '.cursor'].includes(basename(folder))) return dirname(folder);
  return basename(path) === '.mcp.json' ? folder : undefined;
}
