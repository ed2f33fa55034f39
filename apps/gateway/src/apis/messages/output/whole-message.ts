import type { Part } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { RunOutcome } from '@toolgate/runs';
import { runSummary } from '../../shared/run-summary';
import type { MessageRequest } from '../input/message-request';
import { appCalls, closingPart, contextManagement, messageStop } from './message-ending';
import { emptyMessage, messageUsage, showsOnlyLastText, thinkingBlock } from './message-fields';
import { RoundCalls } from './round-calls';

/** The reply to a request that is not streamed. Each round is what it said, its MCP calls, then their results. */
export function wholeMessage(request: MessageRequest, outcome: RunOutcome): object {
  const { steps } = outcome;
  const rounds = steps.map(({ round }, index) => round && new RoundCalls(request, outcome, index + 1, round));
  const content = steps.flatMap(({ round, calls }, index) => {
    const blocks = rounds[index];
    if (!round || !blocks) return [];
    const settled = calls.flatMap(({ part, state }) => (state.state === 'settled' ? [{ part, state }] : []));
    return [
      ...saidBlocks(round.turn.parts, calls.length === 0 || !showsOnlyLastText(request, outcome)),
      ...settled.map(({ part, state }) => blocks.mcpUse(part, state)),
      ...settled.map(({ part, state }) => blocks.mcpResult(part, state)),
      ...(index === steps.length - 1 ? appCalls(outcome).map((part) => blocks.appUse(part, outcome)) : []),
    ];
  });
  const closing = closingPart(request, outcome);
  return {
    ...emptyMessage(outcome, steps.at(-1)?.round?.model ?? request.model.model),
    content: closing ? [...content, ...saidBlocks([closing], true)] : content,
    ...messageStop(request, outcome),
    safeguard_results: rounds.at(-1)?.safeguardResults(),
    context_management: contextManagement(outcome),
    usage: messageUsage(outcome),
    toolgate: runSummary(outcome),
  };
}

function saidBlocks(parts: readonly Part[], withText: boolean): JsonObject[] {
  return parts.flatMap((part): JsonObject[] => {
    if (part.type === 'reasoning') return part.text || part.options ? [thinkingBlock(part)] : [];
    return part.type === 'text' && part.text && withText ? [{ type: 'text', text: part.text }] : [];
  });
}
