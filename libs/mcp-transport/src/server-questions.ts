import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { Deadline } from './deadline';
import type { Wire } from './wire';

const REPLY_TIMEOUT_MS = 5000;
const MAX_OPEN_QUESTIONS = 64;

/** Puts the params of one `elicitation/create` to a user. It never rejects. `withdrawn`: the server no longer waits. */
export type Ask = (params: JsonObject, withdrawn: AbortSignal) => Promise<JsonObject>;

interface OpenCall {
  /** Undefined if its caller takes no questions. */
  readonly ask: Ask | undefined;
  /** Its questions, of which the first is with the user. */
  readonly questions: Question[];
}

interface Question {
  readonly id: Json;
  readonly params: JsonObject;
  readonly withdrawal: AbortController;
}

/**
 * The questions that a server before 2026-07-28 asks in one session, as requests of its own. Only one that comes on a
 * call's own response says which call it is about.
 */
export class ServerQuestions {
  private readonly calls = new Map<number, OpenCall>();
  private readonly unplaced: Question[] = [];

  /** @param isOneCallers Whether all the session's calls are one caller's, so that no guess can reach another user. */
  constructor(
    private readonly wire: Wire,
    private readonly isOneCallers: () => boolean,
  ) {}

  callBegan(requestId: number, ask: Ask | undefined): void {
    this.calls.set(requestId, { ask, questions: [] });
  }

  callEnded(requestId: number): void {
    for (const { withdrawal } of this.calls.get(requestId)?.questions ?? []) withdrawal.abort();
    this.calls.delete(requestId);
    this.place();
  }

  /** False if nobody can be asked, so that the request is to be refused. */
  receive({ id = null, params }: JsonObject, inReplyTo: number | null): boolean {
    if (!isJsonObject(params) || this.open().length >= MAX_OPEN_QUESTIONS) return false;
    const question = { id, params, withdrawal: new AbortController() };
    if (inReplyTo !== null) {
      const call = this.calls.get(inReplyTo);
      if (call?.ask) this.enqueue(call, question);
      return call?.ask !== undefined;
    }
    const calls = [...this.calls.values()];
    if (!this.isOneCallers() || calls.length === 0 || calls.some(({ ask }) => !ask)) return false;
    this.unplaced.push(question);
    this.place();
    return true;
  }

  /** A server without sessions may use one id for the questions of several callers. */
  withdraw(id: Json | undefined, inReplyTo: number | null): void {
    const among = inReplyTo === null ? this.open() : (this.calls.get(inReplyTo)?.questions ?? []);
    among.find((question) => question.id === id)?.withdrawal.abort();
  }

  private open(): Question[] {
    return [...this.unplaced, ...[...this.calls.values()].flatMap(({ questions }) => questions)];
  }

  /**
   * A question that may be about any of several calls waits until the others have ended or have asked too. They are
   * then matched in order.
   */
  private place(): void {
    if (this.unplaced.length === 0) return;
    const calls = [...this.calls.values()];
    const silent = calls.filter(({ questions }) => questions.length === 0);
    if (this.unplaced.length < silent.length) return;
    for (const question of this.unplaced.splice(0)) {
      const call = silent.shift() ?? calls.at(-1);
      if (call) this.enqueue(call, question);
      else this.reply(question, { action: 'cancel' });
    }
  }

  private enqueue(call: OpenCall, question: Question): void {
    if (call.questions.push(question) === 1) void this.askInTurn(call);
  }

  private async askInTurn({ ask, questions }: OpenCall): Promise<void> {
    for (let [question] = questions; question; questions.shift(), [question] = questions) {
      const { signal } = question.withdrawal;
      const answer = signal.aborted ? undefined : await ask?.(question.params, signal);
      if (answer && !signal.aborted) this.reply(question, answer);
    }
  }

  /** If the reply is lost, the call runs out of time. */
  private reply({ id }: Question, result: JsonObject): void {
    const text = stringifyJson({ jsonrpc: '2.0', id, result });
    this.wire.post(text, new Deadline('handshake', REPLY_TIMEOUT_MS)).catch(() => undefined);
  }
}
