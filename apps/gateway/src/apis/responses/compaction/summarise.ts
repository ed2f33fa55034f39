import { ToolgateError } from '@toolgate/contracts';
import { textOf } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { RunOutcome } from '@toolgate/runs';
import type { Runner } from '../../shared/runner';
import type { OpenedRequest } from '../opened-request';
import { parseResponseRequest } from '../response-request';
import { SUMMARY_REQUEST } from './summary';

/** The item with which a request to `/responses` asks for a compaction in place of an answer. */
export function isTrigger({ type }: JsonObject): boolean {
  return type === 'compaction_trigger';
}

/** A run whose answer is a summary of the conversation: plain text of any length, and no call. */
export async function summarise(runner: Runner, opened: OpenedRequest): Promise<RunOutcome> {
  const { exchange, conversation } = opened;
  const { stream, text, max_output_tokens, ...body } = opened.body;
  const input = [...conversation.input.filter((item) => !isTrigger(item)), SUMMARY_REQUEST];
  const request = parseResponseRequest({ ...body, tool_choice: 'none' }, { ...conversation, input });
  const outcome = await runner.run(exchange, await opened.runOf(request), {});
  const round = outcome.steps.at(-1)?.round;
  if (round?.finish === 'stop' && textOf(round.turn.parts).trim() !== '') return outcome;
  throw new ToolgateError('provider_error', 'The model wrote no whole summary, so nothing was compacted.');
}
