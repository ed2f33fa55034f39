import { ToolgateError } from '@toolgate/contracts';
import { targetKey, type Connection } from '@toolgate/mcp-transport';
import type { Caller } from '../context/caller';
import type { Policy } from '../context/principal';
import type { ToolRuntime } from '../context/tool-runtime';
import { loadSource } from './load-sources';
import { isUntrusted, type LoadedSource } from './loaded-source';
import { resolveSource } from './resolve-source';
import { sessionKeyOf } from './session-key';
import { driverOf, isMcpServer } from './source-driver';

/** Why a run can no longer call a source that it started with. */
interface SourceChanged {
  readonly reason: 'source_changed';
  readonly message: string;
}

/**
 * A source for the length of one run. It holds the run's sessions, and loads the source again when the policy changes.
 */
export class OpenSource {
  private readonly connections = new Map<string, Connection>();

  constructor(
    private readonly runtime: ToolRuntime,
    private readonly caller: Caller,
    public loaded: LoadedSource,
  ) {}

  /** The source as loaded under `policy`, or why the run can no longer call it. */
  async loadedUnder(policy: Policy): Promise<LoadedSource | SourceChanged> {
    const { request, source: before } = this.loaded;
    if (policy.snapshot === this.loaded.policy.snapshot) return this.loaded;
    try {
      const source = resolveSource(policy, request);
      if ((['label', 'url', 'command', 'openapi'] as const).some((field) => source?.[field] !== before?.[field])) {
        return { reason: 'source_changed', message: 'its source was removed or changed during this run' };
      }
      return (this.loaded = await loadSource(this.runtime, this.caller, policy, request, source));
    } catch (error) {
      if (!(error instanceof ToolgateError) || error.status >= 500) throw error;
      // Leave out an untrusted server's listing error. It may quote the server, and a refusal reaches the model with no
      // fence.
      const cause = isUntrusted(this.loaded) && error.status === 424 && !error.connectUrl ? '' : ` (${error.message})`;
      return { reason: 'source_changed', message: `its source is not available${cause}` };
    }
  }

  /** The session survives a change of policy, unless that changed how the source is reached. */
  connection(loaded: LoadedSource): Connection {
    const { source, target, policy, catalog } = loaded;
    // A REST API has no session to keep, and its connection follows its document and policy.
    const kept = isMcpServer(source) ? source?.session : `${catalog.digest} ${policy.snapshot.revision}`;
    const setup = `${kept} ${targetKey(target)}`;
    const known = this.connections.get(setup);
    if (known) return known;

    const connection = driverOf(this.runtime, source).open(loaded, sessionKeyOf(loaded, this.caller));
    this.connections.set(setup, connection);
    return connection;
  }

  close(): void {
    for (const connection of this.connections.values()) connection.close();
    this.connections.clear();
  }
}
