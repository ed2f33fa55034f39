import type { QuestionView } from '@toolgate/contracts';
import type { AskingCall, Question } from '@toolgate/tool-call';

const QUESTION_ID = /^(ask_[0-9A-Za-z]+)_(\d{1,2})$/;

const questionId = ({ asks }: AskingCall, at: number): string => `${asks.id}_${at}`;

/** The pause that a question's id names, and the question's place in it. */
export function readQuestionId(id: unknown): { pauseId: string; at: number } | undefined {
  const [, pauseId, place] = (typeof id === 'string' && QUESTION_ID.exec(id)) || [];
  return pauseId === undefined ? undefined : { pauseId, at: Number(place) };
}

/** The questions of a call that have no answer yet. */
export function openQuestions(call: AskingCall): (Question & { id: string })[] {
  const { questions, answered = [] } = call.asks;
  return questions.flatMap((question, at) => (answered[at] ? [] : { ...question, id: questionId(call, at) }));
}

export function questionViews(call: AskingCall): QuestionView[] {
  const { id: call_id, source, tool } = call.summary;
  return openQuestions(call).map((question) => ({
    id: question.id,
    call_id,
    source,
    tool,
    mode: question.mode,
    message: question.message,
    ...(question.mode === 'form' ? { requested_schema: question.requestedSchema } : { url: question.url }),
    expires_at: call.asks.expiresAt,
  }));
}
