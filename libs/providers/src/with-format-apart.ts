import { addUsage, type Delta } from '@toolgate/conversation';
import type { SendRound } from './model';

/**
 * For a model that takes tools or a response format, but not both. It is offered the tools, and when it calls none it is
 * asked again for its answer, in the format.
 */
export function withFormatApart(withTools: SendRound, withFormat: SendRound): SendRound {
  return async (input, options) => {
    const answer = { ...input, toolChoice: undefined };
    if (input.toolChoice?.mode === 'none') return withFormat(answer, options);
    const held: Delta[] = [];
    const first = await withTools(input, {
      ...options,
      onDelta: options.onDelta && ((delta) => void held.push(delta)),
    });
    if (first.finish !== 'stop') {
      for (const delta of held) await options.onDelta?.(delta);
      return first;
    }
    const second = await withFormat(answer, options);
    return { ...second, usage: addUsage(first.usage, second.usage) };
  };
}
