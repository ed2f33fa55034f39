import { callsOf, type Round, type ToolCallPart, type ToolChoice } from '@toolgate/conversation';
import type { CallState, Refusal } from '@toolgate/tool-call';
import { awaitedBy, waitingStatus } from '../journal/journal-state';
import type { LoopCall, LoopListener, LoopPorts, LoopResult, LoopRules, Prompt, Step } from './loop';
import { resultsTurn } from './results-turn';

/** Rounds of model and calls, until the model answers, the app must act, or an approver or the user is awaited. */
export async function runLoop(
  prompt: Prompt,
  rules: LoopRules,
  ports: LoopPorts,
  listener: LoopListener,
): Promise<LoopResult> {
  const steps: Step[] = [];
  let { turns, toolChoice } = prompt;
  let callsLeft = rules.maxCalls;

  const takeStep = async (round: Round | null, calls: LoopCall[]): Promise<Step> => {
    listener.round?.(round, calls);
    const states = await runCalls(calls, ports, listener);
    const step = { round, calls: calls.map(({ part }, index) => ({ part, state: states[index] as CallState })) };
    steps.push(step);
    callsLeft -= calls.length;
    return step;
  };

  if (prompt.answered) {
    const step = await takeStep(
      null,
      prompt.answered.calls.map((call, index) => ({ step: 0, index, ...call })),
    );
    const status = waitingStatus(step.calls.map(({ state }) => state));
    if (status) return { status, steps, functionCalls: [] };
    turns = [...turns, resultsTurn(step), ...prompt.answered.then];
    toolChoice = relaxed(toolChoice);
  }

  for (let number = 1; ; number++) {
    const atLimit = number > rules.maxRounds;
    // The tools stay in the request: removing them would void a provider's cache and its signed thinking.
    if (atLimit || (callsLeft <= 0 && rules.functions.size === 0)) toolChoice = { mode: 'none' };
    const round = await ports.round(number, { turns, toolChoice });

    const written = callsOf(round.turn);
    const functionCalls = written.filter(({ name }) => rules.functions.has(name));
    const own = round.finish === 'tool-calls' ? written.filter(({ name }) => !rules.functions.has(name)) : [];
    const step = await takeStep(
      round,
      own.map((part, index) => ({
        step: number,
        index,
        part,
        refusal: refusalOf(part, index, toolChoice, rules, callsLeft),
      })),
    );

    const status = waitingStatus(step.calls.map(({ state }) => state));
    if (status) return { status, steps, functionCalls: [] };
    if (atLimit) return { status: 'round_limit', steps, functionCalls };
    const appMustAct = functionCalls.length > 0 || step.calls.some(({ state }) => state.state === 'held');
    if (appMustAct || own.length === 0) return { status: 'completed', steps, functionCalls };
    turns = [...turns, round.turn, resultsTurn(step)];
    toolChoice = relaxed(toolChoice);
  }
}

/** Runs the calls in parallel. If one ends the run, the others still finish and are recorded first. */
export async function runCalls(
  calls: LoopCall[],
  ports: Omit<LoopPorts, 'round'>,
  listener: LoopListener,
): Promise<CallState[]> {
  const states: CallState[] = [];
  for (let open = calls; open.length > 0;) {
    const attempts = await Promise.allSettled(
      open.map(async (call) => {
        const state = (states[call.index] = await ports.call(call));
        if (state.state === 'settled') listener.call?.(call, state);
      }),
    );
    for (const attempt of attempts) if (attempt.status === 'rejected') throw attempt.reason;

    open = open.filter(({ index }) => states[index]?.state === 'held');
    const awaited = states.filter((state) => awaitedBy(state) !== undefined);
    if (awaited.length === 0 || !(await ports.awaitHeld(awaited))) {
      for (const call of open) listener.call?.(call, states[call.index] as CallState);
      break;
    }
  }
  return states;
}

/** A choice that stayed forced would never let the model answer. A list of several allowed tools stays in force. */
function relaxed(choice: ToolChoice | undefined): ToolChoice | undefined {
  if (choice?.mode !== 'required') return choice;
  return choice.names && choice.names.length > 1 ? { mode: 'auto', names: choice.names } : { mode: 'auto' };
}

function refusalOf(
  { name }: ToolCallPart,
  index: number,
  choice: ToolChoice | undefined,
  { maxCallsPerRound }: LoopRules,
  callsLeft: number,
): Refusal | undefined {
  if (choice?.mode === 'none' || choice?.names?.includes(name) === false) {
    return { reason: 'tool_choice', message: 'this tool may not be called in this round' };
  }
  if (index >= callsLeft) return { reason: 'call_limit', message: "the request's limit on tool calls is reached" };
  if (index >= maxCallsPerRound) {
    return { reason: 'call_limit', message: `a round may have at most ${maxCallsPerRound} calls` };
  }
  return undefined;
}
