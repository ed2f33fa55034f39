import { ID_LENGTH } from '@toolgate/contracts';
import { callsOf, type Dialect, type ToolCallPart } from '@toolgate/conversation';
import type { LoopResult } from '../loop/loop';

/** Begins the id of every function call that was handed out with rounds hidden before it. */
export const HANDED_PREFIX = 'call_tg_';

const HANDED_ID = new RegExp(`^${HANDED_PREFIX}([0-9A-Za-z]{${ID_LENGTH}})_(\\d{1,5})$`);

/**
 * Whether the history that answers a function call may lack MCP rounds, or a vendor's signatures. The Responses API has
 * items for the signatures.
 */
export function hidesSomething({ steps, functionCalls }: LoopResult, dialect: Dialect): boolean {
  const last = steps.at(-1)?.round;
  if (functionCalls.length === 0 || last?.finish !== 'tool-calls') return false;
  const foreign = dialect !== 'openai-responses' && last.turn.native?.dialect !== dialect;
  const signed = foreign && last.turn.parts.some((part) => part.options !== undefined);
  return signed || steps.some(({ calls }) => calls.length > 0);
}

/** The id leads back to the run and the call. It fits the 40 characters that OpenAI allows. */
export function handedId(runId: string, { steps }: LoopResult, call: ToolCallPart): string {
  const turn = steps.at(-1)?.round?.turn;
  const index = turn ? callsOf(turn).findIndex(({ id }) => id === call.id) : -1;
  return writeHandedId(runId, index);
}

/** `index` is the call's place among those of the run's last round. */
export function writeHandedId(runId: string, index: number): string {
  return `${HANDED_PREFIX}${runId.slice(-ID_LENGTH)}_${index}`;
}

export function readHandedId(id: string): { runId: string; index: number } | undefined {
  const [, run, index] = HANDED_ID.exec(id) ?? [];
  return run === undefined ? undefined : { runId: `run_${run}`, index: Number(index) };
}
