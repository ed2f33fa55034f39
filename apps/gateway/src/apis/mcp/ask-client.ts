import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { ToolgateError, type RunScope } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { CANCELLED, readUserAnswer, type AskingCall, type PausedCalls, type Question } from '@toolgate/tool-call';
import type { HttpExchange } from '../../http/http-exchange';
import { openQuestions } from '../shared/question-views';
import type { Questions } from '../shared/questions';
import { RpcError, rpcEvent } from './rpc-errors';

/** How often a request that waits for its user checks whether the gateway is stopping. */
const CHECK_MS = 2000;

/** Resolves to whether the call is to go on now. */
export type AskClient = (call: AskingCall) => Promise<boolean>;

/** Since 2026-07-28, questions are a request's result. The state only names what the policy app keeps, sealed. */
export function inputRequired(call: AskingCall): JsonObject {
  return { resultType: 'input_required', inputRequests: inputRequests(call, 'key'), requestState: call.asks.id };
}

export function inputRequests(call: AskingCall, by: 'key' | 'id'): JsonObject {
  return Object.fromEntries(openQuestions(call).map((question) => [question[by], elicitRequest(call, question)]));
}

/**
 * Takes the answers that a repeated request brings: to the questions that its state names or, if it has no state, to
 * the first that its call asks. A question that it does not answer is asked again.
 */
export function takeInputResponses(questions: Questions, scope: RunScope, params: JsonObject): AskClient {
  const { requestState, inputResponses: given = {} } = params;
  if (!isJsonObject(given) || !Object.values(given).every(isJsonObject)) {
    throw new RpcError(
      INVALID_PARAMS,
      "'inputResponses' must be an object that holds one object for each answer.",
      200,
    );
  }
  let used = false;
  return async (call) => {
    if (used || (requestState ?? call.asks.id) !== call.asks.id) return false;
    used = true;
    const answered = openQuestions(call).filter(({ key }) => Object.hasOwn(given, key));
    for (const { id, key } of answered) await storeAnswer(questions, scope, id, given[key], `inputResponses.${key}.`);
    return answered.length > 0;
  };
}

/** An answer that comes second, or too late, is dropped. The call's result tells what became of it. */
export async function storeAnswer(
  questions: Questions,
  scope: RunScope,
  id: string,
  given: Json | undefined,
  param: string,
): Promise<void> {
  await questions
    .answer(scope, id, (question) => readUserAnswer(question, given, param))
    .catch((error: unknown) => {
      if (!(error instanceof ToolgateError) || error.status >= 500) throw error;
      if (error.code !== 'conflict') throw new RpcError(INVALID_PARAMS, error.message, 200);
    });
}

/** Takes a client's response to `elicitation/create`. One that is an error, or is malformed, cancels the question. */
export async function takeResponse(questions: Questions, scope: RunScope, response: JsonObject): Promise<void> {
  const id = response.id as string;
  await storeAnswer(questions, scope, id, response.result ?? CANCELLED, 'result.').catch(async (error: unknown) => {
    if (error instanceof RpcError) await storeAnswer(questions, scope, id, CANCELLED, '');
    throw error;
  });
}

/** Before 2026-07-28, questions are requests on the call's own stream. The responses may reach any gateway. */
export function askOnStream(paused: PausedCalls, scope: RunScope, exchange: HttpExchange): AskClient {
  const send = (message: object): void => void exchange.events.write(rpcEvent({ jsonrpc: '2.0', ...message }));
  return async (call) => {
    const name = { scope, id: call.asks.id };
    const open = openQuestions(call);
    for (const { id, ...question } of open) send({ id, ...elicitRequest(call, question, id) });

    const deadline = performance.now() + Date.parse(call.asks.expiresAt) - Date.now();
    let pause = null;
    while (!pause && exchange.mayWaitUntil(deadline) > 0) {
      const next = performance.now() + CHECK_MS;
      pause = await paused.until(name, (status) => status !== 'waiting', CHECK_MS, exchange.signal);
      // The pause is gone, which `until` tells at once.
      if (!pause && performance.now() < next) break;
    }
    if (pause?.status === 'answered') return true;
    await paused.store.expire(name);
    for (const { id } of open) send({ method: 'notifications/cancelled', params: { requestId: id } });
    return true;
  };
}

/** `elicitationId` is for revision 2025-11-25, which wants one with a URL. */
function elicitRequest({ summary }: AskingCall, question: Question, elicitationId?: string): JsonObject {
  const { mode, message } = question;
  const own =
    question.mode === 'form' ? { requestedSchema: question.requestedSchema } : { url: question.url, elicitationId };
  return { method: 'elicitation/create', params: { mode, message, ...own, _meta: { 'toolgate/call': summary } } };
}
