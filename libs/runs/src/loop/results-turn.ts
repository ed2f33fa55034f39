import type { ToolResultPart, Turn } from '@toolgate/conversation';
import type { Step } from './loop';

/** The results of a step's settled calls, in the order of the calls. */
export function resultsTurn({ calls }: Step): Turn {
  return {
    role: 'tool',
    parts: calls.flatMap(({ part, state }): ToolResultPart[] =>
      state.state === 'settled'
        ? [{ type: 'tool-result', callId: part.id, content: state.content, isError: state.isError }]
        : [],
    ),
  };
}
