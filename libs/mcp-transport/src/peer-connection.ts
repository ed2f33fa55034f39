import { setTimeout as sleep } from 'node:timers/promises';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { CallDeadline } from './call-deadline';
import type { Connection, ToolAnswer, ToolCall } from './connection';
import type { Deadline } from './deadline';
import { capabilitiesFor, elicitationOf, modeOf } from './elicitation';
import { McpFailure } from './mcp-failure';
import { headerValue, mirroredHeaders } from './mirrored-headers';
import type { Peer } from './peer';
import { HEADER_MISMATCH, withData } from './rpc-failure';
import type { Ask } from './server-questions';
import type { Session } from './session';
import type { Verdict } from './session-checks';
import { SessionRefusal } from './session-refusal';
import type { SessionSlot } from './session-slot';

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
    const deadline = new CallDeadline(call);
    let before = this.slot.current;
    const inSession = async (session: Session): Promise<ToolAnswer> => {
      before ??= session;
      const result = await this.complete(session, call, deadline);
      return { result, sessionLost: before.stateful && before !== session };
    };
    try {
      return await this.peer.breakerOf(call.name).run(() => this.inSession(deadline, inSession), call.round);
    } finally {
      deadline.stop();
    }
  }

  close(): void {
    if (!this.closed) this.slot.release();
    this.closed = true;
  }

  /** Runs `work`, and runs it once more in a new session if the server turned it away for not knowing this one. */
  async inSession<T>(deadline: Deadline, work: (session: Session) => Promise<T>): Promise<T> {
    if (this.closed) throw deadline.ended('aborted', 'not_sent');
    this.slot.hold();
    try {
      for (let last = false; ; last = true) {
        deadline.check();
        let found = this.slot.session();
        if (!('then' in found) && this.peer.isIdle(found)) found = this.checked(found);
        const session = 'then' in found ? await deadline.wait(found, 'not_sent', 'handshake') : found;
        try {
          return await work(session);
        } catch (error) {
          if (!(error instanceof McpFailure)) throw error;
          const verdict = await verdictOn(error, session, deadline);
          // A stateless server that refuses a request outright may have changed its transport or revision, so negotiate
          // again.
          const moved = !session.stateful && error.kind === 'http' && OTHER_TRANSPORT_STATUSES.has(error.code);
          if (verdict !== 'alive' || moved) session.stale = true;
          if (error.kind === 'rpc' && error.code === HEADER_MISMATCH) this.peer.toolsChanged();
          const harmless =
            deadline.step === 'listing' && (moved || (error.kind === 'unreachable' && error.step === 'listing'));
          if (last || !(verdict === 'unread' || harmless)) throw error;
        }
      }
    } finally {
      this.slot.release();
    }
  }

  /** The session, or a new one if it has died while idle. */
  private async checked(session: Session): Promise<Session> {
    if (await session.checks.isLost()) session.stale = true;
    return this.slot.session();
  }

  /** A server that answers with only a `requestState` asks for the call to be continued with that state. */
  private async complete(session: Session, call: ToolCall, deadline: CallDeadline): Promise<JsonObject> {
    if (call.asking) await session.hearQuestions();
    let result = await this.send(session, call, deadline, inputMembers(call));
    for (let round = 0; result['resultType'] === 'input_required'; round++) {
      const { requestState, inputRequests } = result;
      const requests = Object.values(isJsonObject(inputRequests) ? inputRequests : {});
      if (typeof requestState !== 'string' || requests.length > 0) {
        requireAskable(requests, call, deadline);
        return result;
      }
      if (round === MAX_CONTINUATIONS) {
        throw deadline.failure('protocol', `The tool had not finished after ${round} continuations.`, 'unknown');
      }
      deadline.progressed();
      await sleep(CONTINUATION_PAUSE_MS * round);
      const state = `,"requestState":${JSON.stringify(requestState)}`;
      result = await this.send(session, call, deadline, state).catch((error: unknown) => {
        // The tool has begun, so whatever stopped this request must not pass for a call that never left.
        if (!(error instanceof McpFailure))
          throw deadline.failure('aborted', 'The call could not be continued.', 'unknown');
        throw deadline.failure(error.kind, error.message, error.kind === 'rpc' ? 'answered' : 'unknown', error.code);
      });
    }
    if ((result['resultType'] ?? 'complete') === 'complete') return result;
    throw deadline.failure('protocol', "The server's result is of a kind that is not supported.", 'unknown');
  }

  private async send(session: Session, call: ToolCall, deadline: CallDeadline, extra: string): Promise<JsonObject> {
    const { argumentsText, inputSchema, beforeSend, asking } = call;
    const { method, name, members: own } = call.request ?? toolRequest(call.name);
    // In revision 2026-07-28, the stream that listens names its resources.
    if (method === 'resources/subscribe' && session.modern) return {};
    const onProgress = (params: JsonObject): void => {
      deadline.progressed();
      call.onProgress?.(params);
    };
    const headers =
      session.modern && session.overHttp
        ? Object.assign(mirroredHeaders(inputSchema, argumentsText), name && { 'mcp-name': headerValue(name) })
        : undefined;
    const args = method === 'tools/call' || method === 'prompts/get' ? `,"arguments":${argumentsText}` : '';
    const members = own + args + extra;
    const meta = await call.meta();
    const ask: Ask | undefined = asking && ((params, withdrawn) => deadline.during(asking.ask(params, withdrawn)));
    const questions = asking && ask && { modes: asking.modes, ask };
    return session.request(method, { members, meta, deadline, headers, beforeSend, onProgress, asking: questions });
  }
}

function inputMembers({ input }: ToolCall): string {
  return input ? `,${stringifyJson({ inputResponses: input.responses, requestState: input.state }).slice(1, -1)}` : '';
}

/** Throws unless these are all questions that the call's user can be asked. Sampling and roots never are. */
function requireAskable(requests: readonly (Json | undefined)[], { asking }: ToolCall, deadline: Deadline): void {
  const modes = requests.flatMap((request) =>
    isJsonObject(request) && request['method'] === 'elicitation/create' ? modeOf(request['params']) : [],
  );
  const onlyQuestions = requests.length > 0 && modes.length === requests.length;
  const missing = elicitationOf(modes.filter((mode) => !asking?.modes.includes(mode)));
  if (onlyQuestions && !missing) return;
  const message = 'The tool asks for input from its client, which is not supported.';
  const data = onlyQuestions ? { requiredCapabilities: capabilitiesFor(missing) } : undefined;
  throw withData(deadline.failure('protocol', message, 'answered'), data);
}

function toolRequest(name: string): { method: 'tools/call'; name: string; members: string } {
  return { method: 'tools/call', name, members: `"name":${JSON.stringify(name)}` };
}

/** Listing has no effect, so any sign of a lost session but a bare code is reason enough to start again. */
async function verdictOn(failure: McpFailure, session: Session, deadline: Deadline): Promise<Verdict> {
  if (!(failure instanceof SessionRefusal)) return 'alive';
  if (deadline.step !== 'call') return failure.evidence === 'code' ? 'alive' : 'unread';
  return deadline.wait(session.checks.judge(failure), 'answered').catch(() => 'alive');
}
