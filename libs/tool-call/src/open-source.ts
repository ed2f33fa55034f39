import { isDeepStrictEqual } from 'node:util';
import { ToolgateError } from '@toolgate/contracts';
import type { Connection } from '@toolgate/mcp-transport';
import { bindSource, type BoundSource } from './bind-source';
import type { Refusal } from './call';
import type { Caller, Policy } from './caller';
import { resolveSource } from './resolve-source';
import type { ToolRuntime } from './tool-runtime';

/** A source for the length of one run: its session, and its binding, which follows the policy as that changes. */
export class OpenSource {
  private readonly connections: { setup: unknown[]; connection: Connection }[] = [];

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
      return { reason: 'source_changed', message: `its source is not available (${error.message})` };
    }
  }

  /** The session survives a change of policy, unless that changed how the source is reached. */
  connection({ source, target, policy }: BoundSource): Connection {
    const setup = [
      source?.session,
      target.kind === 'http' && [target.headers, target.allow, target.transport, target.sseMessagePath, source?.oauth],
    ];
    const known = this.connections.find((open) => isDeepStrictEqual(open.setup, setup));
    if (known) return known.connection;

    const { user, conversation } = this.caller.context;
    let sessionKey: string | null = null;
    if (source?.session === 'shared') sessionKey = JSON.stringify([source.label]);
    if (source?.session === 'conversation' && conversation !== null) {
      sessionKey = JSON.stringify([source.label, policy.key.name, user, conversation]);
    }
    const connection = this.runtime.connections.open(target, sessionKey);
    this.connections.push({ setup, connection });
    return connection;
  }

  close(): void {
    for (const { connection } of this.connections.splice(0)) connection.close();
  }
}
