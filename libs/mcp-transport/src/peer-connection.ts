import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '@toolgate/exact-json';
import { CallAttempt } from './call-deadline';
import type { Connection, ToolAnswer, ToolCall } from './connection';
import type { Attempt } from './deadline';
import { McpFailure } from './mcp-failure';
import { headerValue, mirroredHeaders } from './mirrored-headers';
import type { Peer } from './peer';
import { HEADER_MISMATCH } from './rpc-failure';
import type { Session } from './session';
import type { SessionSlot } from './session-slot';
import { StaleSession } from './wire';

const MAX_CONTINUATIONS = 10;
const CONTINUATION_PAUSE_MS = 25;
const OTHER_TRANSPORT_STATUSES = new Set<number | undefined>([400, 404, 405]);

/** One caller's use of a session. */
export class PeerConnection implements Connection {
  private closed = false;

  constructor(
    private readonly peer: Peer,
    private readonly slot: SessionSlot,
  ) {
    slot.hold();
  }

  async callTool(call: ToolCall): Promise<ToolAnswer> {
    const attempt = new CallAttempt(call);
    let before = this.slot.current;
    const inSession = async (session: Session): Promise<ToolAnswer> => {
      before ??= session;
      const result = await this.complete(session, call, attempt);
      return { result, sessionLost: before.stateful && before !== session };
    };
    try {
      return await this.peer.breakerOf(call.name).run(() => this.inSession(attempt, inSession), call.round);
    } finally {
      attempt.stop();
    }
  }

  close(): void {
    if (!this.closed) this.slot.release();
    this.closed = true;
  }

  /** Runs `work`, and runs it once more in a new session if the server turned it away for not knowing this one. */
  async inSession<T>(attempt: Attempt, work: (session: Session) => Promise<T>): Promise<T> {
    if (this.closed) throw attempt.ended('aborted', 'not_sent');
    this.slot.hold();
    try {
      for (let last = false; ; last = true) {
        attempt.check();
        const found = this.slot.session();
        const session = 'then' in found ? await attempt.wait(found, 'not_sent', 'handshake') : found;
        try {
          return await work(session);
        } catch (error) {
          if (!(error instanceof McpFailure)) throw error;
          const refused = error instanceof StaleSession && (await wasUnread(error, session, attempt));
          // With no session to lose, a bare refusal is reason enough to negotiate again.
          const moved = !session.stateful && error.kind === 'http' && OTHER_TRANSPORT_STATUSES.has(error.code);
          if (refused || moved) session.stale = true;
          if (error.kind === 'rpc' && error.code === HEADER_MISMATCH) this.peer.toolsChanged();
          const harmless =
            attempt.step === 'listing' && (moved || (error.kind === 'unreachable' && error.step === 'listing'));
          if (last || !(refused || harmless)) throw error;
        }
      }
    } finally {
      this.slot.release();
    }
  }

  /** A server that answers with only a `requestState` asks for the call to be continued with that state. */
  private async complete(session: Session, call: ToolCall, attempt: CallAttempt): Promise<JsonObject> {
    let result = await this.send(session, call, attempt, '');
    for (let round = 0; result['resultType'] === 'input_required'; round++) {
      const { requestState, inputRequests } = result;
      if (typeof requestState !== 'string' || Object.keys(inputRequests ?? {}).length > 0) {
        throw attempt.failure(
          'protocol',
          'The tool asks for input from its client, which is not supported.',
          'answered',
        );
      }
      if (round === MAX_CONTINUATIONS) {
        throw attempt.failure('protocol', `The tool had not finished after ${round} continuations.`, 'unknown');
      }
      attempt.progressed();
      await sleep(CONTINUATION_PAUSE_MS * round);
      const state = `,"requestState":${JSON.stringify(requestState)}`;
      result = await this.send(session, call, attempt, state).catch((error: unknown) => {
        // The tool has begun, so whatever stopped this request must not pass for a call that never left.
        if (!(error instanceof McpFailure))
          throw attempt.failure('aborted', 'The call could not be continued.', 'unknown');
        throw attempt.failure(error.kind, error.message, error.kind === 'rpc' ? 'answered' : 'unknown', error.code);
      });
    }
    if ((result['resultType'] ?? 'complete') === 'complete') return result;
    throw attempt.failure('protocol', "The server's result is of a kind that is not supported.", 'unknown');
  }

  private async send(session: Session, call: ToolCall, attempt: CallAttempt, extra: string): Promise<JsonObject> {
    const { name, argumentsText, inputSchema, beforeSend } = call;
    const onProgress = (params: JsonObject): void => {
      attempt.progressed();
      call.onProgress?.(params);
    };
    const headers =
      session.modern && session.overHttp
        ? Object.assign(mirroredHeaders(inputSchema, argumentsText), { 'mcp-name': headerValue(name) })
        : undefined;
    const members = `"name":${JSON.stringify(name)},"arguments":${argumentsText}${extra}`;
    const meta = await call.meta();
    return session.request('tools/call', { members, meta, attempt, headers, beforeSend, onProgress });
  }
}

/** A 400 says so in words alone, and a tool that has run may fail in the same words, about a session of its own. */
async function wasUnread({ code }: StaleSession, session: Session, attempt: Attempt): Promise<boolean> {
  if (attempt.step !== 'call' || code !== 400) return true;
  return attempt.wait(session.isForgotten(), 'answered').catch(() => false);
}
