import { ToolgateError } from '@toolgate/contracts';
import { targetKey, type Connection } from '@toolgate/mcp-transport';
import type { Refusal } from '../call/call';
import type { Caller, Policy } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { bindSource, isUntrusted, type BoundSource } from './loaded-source';
import { resolveSource } from './resolve-source';
import { sessionKey } from './session-key';

/** A source for the length of one run: its session, and its binding, which follows the policy as that changes. */
export class OpenSource {
  private readonly connections = new Map<string, Connection>();

  constructor(
    private readonly runtime: ToolRuntime,
    private readonly caller: Caller,
    public bound: BoundSource,
  ) {}

  /** The binding under `policy`, or why the source can be called no more. */
  async under(policy: Policy): Promise<BoundSource | Refusal> {
    const { request, source: before } = this.bound;
    if (policy.snapshot === this.bound.policy.snapshot) return this.bound;
    try {
      const source = resolveSource(policy, request);
      if (source?.label !== before?.label || source?.url !== before?.url || source?.command !== before?.command) {
        return { reason: 'source_changed', message: 'its source was removed or changed during this run' };
      }
      return (this.bound = await bindSource(this.runtime, policy, request, source));
    } catch (error) {
      if (!(error instanceof ToolgateError) || error.status >= 500) throw error;
      // A failed listing may quote the server, and a refusal is not fenced.
      const cause = isUntrusted(this.bound) && error.status === 424 ? '' : ` (${error.message})`;
      return { reason: 'source_changed', message: `its source is not available${cause}` };
    }
  }

  /** The session survives a change of policy, unless that changed how the source is reached. */
  connection({ source, target, policy }: BoundSource): Connection {
    const setup = `${source?.session} ${targetKey(target)}`;
    const known = this.connections.get(setup);
    if (known) return known;

    const connection = this.runtime.connections.open(target, sessionKey(source, policy.key.name, this.caller.context));
    this.connections.set(setup, connection);
    return connection;
  }

  close(): void {
    for (const connection of this.connections.values()) connection.close();
    this.connections.clear();
  }
}
