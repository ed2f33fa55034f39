import type { JsonObject } from '@toolgate/exact-json';
import type { Ask } from '@toolgate/mcp-transport';
import type { Answer } from '../dispatch-call';
import { CANCELLED, type UserAnswer } from './user-answer';

/** A question that the source asks while it keeps the call open. */
export interface OpenQuestion {
  readonly params: JsonObject;
  /** Aborts once the source no longer waits for the answer. */
  readonly withdrawn: AbortSignal;
  reply(answer: UserAnswer): void;
}

/** A call under way, as a series of questions that ends in its answer. The transport asks one question at a time. */
export class OpenCall {
  private readonly answer: Promise<Answer>;
  private waiting: OpenQuestion | undefined;
  private onQuestion = (): void => {};

  constructor(send: (ask: Ask) => Promise<Answer>) {
    this.answer = send(
      (params, withdrawn) =>
        new Promise((reply) => {
          withdrawn.addEventListener('abort', () => reply(CANCELLED));
          this.waiting = { params, withdrawn, reply };
          this.onQuestion();
        }),
    );
    this.answer.catch(() => undefined);
  }

  async next(): Promise<OpenQuestion | Answer> {
    for (;;) {
      const question = this.waiting;
      this.waiting = undefined;
      if (question && !question.withdrawn.aborted) return question;
      const answer = await Promise.race([this.answer, new Promise<void>((resolve) => (this.onQuestion = resolve))]);
      if (answer) return answer;
    }
  }
}
