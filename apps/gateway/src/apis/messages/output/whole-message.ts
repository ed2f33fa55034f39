import type { Turn } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { RunOutcome } from '@toolgate/runs';
import { runSummary } from '../../shared/run-summary';
import type { MessageRequest } from '../input/message-request';
import {
  appCalls,
  closingText,
  emptyMessage,
  messageStop,
  messageUsage,
  showsOnlyLastText,
  thinkingBlock,
} from './message-fields';
import { RoundCalls } from './round-calls';

/** The reply to a request that is not streamed. Each round is what it said, its MCP calls, then their results. */
export function wholeMessage(request: MessageRequest, outcome: RunOutcome): object {
  const { steps } = outcome;
  const content = steps.flatMap(({ round, calls }, index) => {
    if (!round) return [];
    const blocks = new RoundCalls(request, outcome, index + 1, round);
    const settled = calls.flatMap(({ part, state }) => (state.state === 'settled' ? [{ part, state }] : []));
    return [
      ...saidBlocks(round.turn, calls.length === 0 || !showsOnlyLastText(request, outcome)),
      ...settled.map(({ part, state }) => blocks.mcpUse(part, state)),
      ...settled.map(({ part, state }) => blocks.mcpResult(part, state)),
      ...(index === steps.length - 1 ? appCalls(outcome).map((part) => blocks.appUse(part)) : []),
    ];
  });
  const text = closingText(outcome);
  return {
    ...emptyMessage(outcome, steps.at(-1)?.round?.model ?? request.model.model),
    content: text ? [...content, { type: 'text', text }] : content,
    ...messageStop(outcome),
    usage: messageUsage(outcome.usage),
    toolgate: runSummary(outcome),
  };
}

function saidBlocks({ parts }: Turn, withText: boolean): JsonObject[] {
  return parts.flatMap((part): JsonObject[] => {
    if (part.type === 'reasoning') return part.text || part.options ? [thinkingBlock(part)] : [];
    return part.type === 'text' && part.text && withText ? [{ type: 'text', text: part.text }] : [];
  });
}
