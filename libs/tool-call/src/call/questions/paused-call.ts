import { ToolgateError, type CallEvent, type HoldingRule, type Pause, type RunFacts } from '@toolgate/contracts';
import { parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { Elicitation } from '@toolgate/mcp-transport';
import type { AskingCall, CallState } from '../call';
import type { Permitted } from '../check-call';
import { redacts } from '../redact-events';
import type { Asked } from './question';
import type { UserAnswer } from './user-answer';

const VERSION = 1;

/** What a call that has been sent carries from one question to the next. */
export interface CallSoFar {
  /** The first intent. It has the facts that the call was judged by. */
  readonly intent: CallEvent;
  readonly spent: readonly string[];
  readonly approvedUnder: readonly HoldingRule[];
  readonly modes: Elicitation;
  /** How often it has asked. */
  readonly rounds: number;
  /** The time that the source has worked on it. */
  readonly durationMs: number;
  /** The user's answers so far, if the source redacts arguments. What it says next may quote them. */
  readonly answered?: readonly UserAnswer[];
}

/** All that another request, on any gateway, needs to go on with a call whose source has asked. */
export interface PausedCall extends CallSoFar, Pick<Asked, 'by' | 'state'> {
  readonly asking: AskingCall;
  /** The facts that the call was judged by, if those of `intent` may be masked. */
  readonly facts?: RunFacts;
  /** The source's own keys for the questions. */
  readonly keys: readonly string[];
  /** Digests of what was asked for, and of the server that has it. */
  readonly request: string;
  readonly server: string;
}

export function withAnswers<T extends CallSoFar>(soFar: T, answers: readonly UserAnswer[], call: Permitted): T {
  return redacts(call) ? { ...soFar, answered: [...(soFar.answered ?? []), ...answers] } : soFar;
}

/** The same for a state that never was, that is another caller's or another call's, or that is long gone. */
export class UnknownPause extends ToolgateError {
  constructor() {
    super('invalid_request', 'This requestState is not one that was given for this request.', {
      param: 'requestState',
    });
  }
}

/** The stored form of any part of a pause. */
export function writePauseText(value: object): string {
  return stringifyJson({ version: VERSION, value });
}

export function readPauseText<T>(text: string): T {
  const { version, value } = parseJson(text) as unknown as { version: number; value: T };
  if (version > VERSION) throw new ToolgateError('conflict', 'This call was stored by a newer release.');
  return value;
}

/** Undefined for a pause of another kind. */
export function pausedCallIn(pause: Pause | null): PausedCall | undefined {
  const stored = pause && readPauseText<PausedCall | { asking?: undefined }>(pause.text);
  if (!pause || !stored?.asking) return undefined;
  const { asking } = stored;
  return { ...stored, asking: { ...asking, asks: { ...asking.asks, answered: pause.answers.map(Boolean) } } };
}

/** `forMcp` keeps the result in MCP's shape too. */
export function writeCallState(state: CallState, forMcp: boolean): string {
  const mcp = forMcp && state.state === 'settled' ? state.toMcp?.() : undefined;
  return writePauseText({ state: { ...state, toMcp: undefined }, mcp });
}

export function readCallState(text: string): CallState {
  const { state, mcp } = readPauseText<{ state: CallState; mcp?: JsonObject }>(text);
  return mcp && state.state === 'settled' ? { ...state, toMcp: () => mcp } : state;
}
