import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError, type Pause, type QuestionView } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import {
  pausedCallIn,
  readPauseText,
  writePauseText,
  type Question,
  type ToolRuntime,
  type UserAnswer,
} from '@toolgate/tool-call';
import type { LookupScope } from '../../auth/lookup-scope';
import { TOOL_RUNTIME } from './engine.module';
import { questionViews, readQuestionId } from './question-views';

type Scope = Omit<LookupScope, 'user'> & { user?: string | null };

/** The questions that sources have put to a caller's users. Any gateway takes the answer to any of them. */
@Injectable()
export class Questions {
  constructor(@Inject(TOOL_RUNTIME) private readonly runtime: ToolRuntime) {}

  async ofRun(scope: Scope, runId: string): Promise<QuestionView[]> {
    const pauses = await this.runtime.paused.store.ofRun({ scope, run_id: runId });
    return pauses.flatMap((pause) => {
      const stored = pausedCallIn(pause);
      return stored ? questionViews(stored.asking) : [];
    });
  }

  /**
   * Stores what `read` makes of the question. It sends nothing: the request that resumes the call does that. The same
   * answer again is no error.
   */
  async answer(scope: Scope, id: string, read: (question: Question) => UserAnswer): Promise<void> {
    const { paused, limits } = this.runtime;
    const { pauseId = '', at = 0 } = readQuestionId(id) ?? {};
    const before = await paused.store.read({ scope, id: pauseId });
    const question = pausedCallIn(before)?.asking.asks.questions[at];
    if (!before || !question) throw new ToolgateError('not_found', 'There is no such question.');

    const answer = read(question);
    const text = writePauseText(answer);
    if (Buffer.byteLength(text) > limits.argumentBytes) {
      throw new ToolgateError('request_too_large', `An answer may have at most ${limits.argumentBytes} bytes.`);
    }
    const answers = before.answers.map((_, each) => (each === at ? text : null));
    const problem = problemOf(await paused.store.answer({ scope, id: pauseId, answers }), at, answer);
    if (problem) throw new ToolgateError('conflict', problem);
  }
}

function problemOf(pause: Pause | null, at: number, answer: UserAnswer): string | undefined {
  const kept = pause?.answers[at];
  if (!kept) return 'The question has expired, or its call has ended.';
  return stringifyJson(readPauseText(kept)) === stringifyJson(answer) ? undefined : 'The question has another answer.';
}
