import type { ModelRequest, ToolDefinition } from '@toolgate/conversation';
import { parseLimitedJson, type JsonObject } from '@toolgate/exact-json';
import type { SendRound } from '../model';
import type { Upstream } from '../upstream';
import { chatBody } from './chat-body';
import { chatDeltas } from './chat-deltas';
import { completionToRound } from './completion-to-round';
import { readChatStream } from './read-chat-stream';

export const CHAT_PATH = '/chat/completions';

/** Rounds in the Chat Completions dialect. The answer is read as what it is, whether or not a stream was asked for. */
export function chatRoundSender(
  upstream: Upstream,
  request: ModelRequest,
  tools: readonly ToolDefinition[],
): SendRound {
  const writeBody = chatBody(request, tools, upstream.address.profile);
  const sameDialect = request.dialect === 'openai';

  return async (input, { signal, headers, onAccepted, onDelta }) => {
    const response = await upstream.send(CHAT_PATH, {
      body: writeBody(input),
      headers: sameDialect ? { ...request.headers, ...headers } : headers,
      signal,
    });

    onAccepted?.();

    function emit(choice: JsonObject): void | Promise<void> {
      if (!onDelta) return;
      const [first, second] = chatDeltas(choice, sameDialect);
      const pause = first && onDelta(first);
      return second ? Promise.resolve(pause).then(() => onDelta(second)) : pause;
    }

    const type = String(response.headers['content-type']);
    if (request.stream ? !/application\/json/i.test(type) : /event-stream/i.test(type)) {
      return completionToRound(await readChatStream(response, upstream, emit), upstream);
    }
    const round = completionToRound(parseLimitedJson(await response.text()), upstream);
    if (onDelta) {
      const { tool_calls, ...delta } = round.turn.native?.value ?? {};
      await emit({ index: 0, delta });
    }
    return round;
  };
}
