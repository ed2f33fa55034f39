import { Deadline } from './deadline';
import { McpFailure } from './mcp-failure';
import type { Session } from './session';
import { SessionRefusal } from './session-refusal';

const PROBE_TIMEOUT_MS = 5000;

/** `unread`: the session is lost, and the request was turned away for that. `lost`: the request may have run. */
export type Verdict = 'alive' | 'lost' | 'unread';

/** Finds out with harmless requests whether a server still knows a session. Concurrent callers share a probe. */
export class SessionChecks {
  private readonly probes = new Map<string, Promise<unknown>>();
  /** Kept for the requests that fail after a lost session has been closed, when it cannot be probed. */
  private readonly lastOutcomes = new Map<string, unknown>();

  /** @param onOneStream Whether every answer comes on one held stream, which can die without a sign. */
  constructor(
    private readonly session: Pick<Session, 'request' | 'modern' | 'stale'>,
    private readonly onOneStream: boolean,
  ) {}

  /**
   * A tool that ran may fail with the words or status of a lost session, and the session may even have died with it. So
   * a request counts as unread only if a harmless one is refused in the very same way, and never after a 5xx.
   */
  async judge({ evidence, form, mayHaveRun }: SessionRefusal): Promise<Verdict> {
    if (evidence === 'certain') return 'unread';
    // Servers answer a ping before the handshake, and some refuse every ping.
    const refusal = await this.probe(evidence === 'session' ? 'ping' : 'tools/list');
    if (!(refusal instanceof SessionRefusal)) return 'alive';
    if (refusal.form === form) return mayHaveRun ? 'lost' : 'unread';
    return this.showsLoss(refusal, evidence === 'session');
  }

  /** For a session that has been idle. A loss that is found here costs no call. */
  async isLost(): Promise<boolean> {
    const failure = await this.probe('ping');
    if (failure instanceof SessionRefusal) return (await this.showsLoss(failure, true)) === 'lost';
    return this.onOneStream && failure instanceof McpFailure && failure.kind === 'timeout';
  }

  /** A ping that is refused without a reason may only be unsupported. */
  private async showsLoss({ evidence }: SessionRefusal, ofPing: boolean): Promise<Verdict> {
    if (!ofPing || evidence !== 'code') return 'lost';
    return (await this.probe('tools/list')) instanceof SessionRefusal ? 'lost' : 'alive';
  }

  /** Resolves with the error, if there is one. */
  private probe(method: 'ping' | 'tools/list'): Promise<unknown> {
    const known = this.probes.get(method);
    if (known) return known;
    const last = this.lastOutcomes.get(method);
    if (this.session.stale && last instanceof SessionRefusal) return Promise.resolve(last);
    const request = { members: '', deadline: new Deadline('handshake', PROBE_TIMEOUT_MS) };
    const probe = this.session
      .request(this.session.modern ? 'server/discover' : method, request)
      .then(
        () => undefined,
        (error: unknown) => error,
      )
      .then((outcome) => {
        this.probes.delete(method);
        this.lastOutcomes.set(method, outcome);
        return outcome;
      });
    this.probes.set(method, probe);
    return probe;
  }
}
