import { invalidField } from '@toolgate/contracts';
import type { Turn } from '@toolgate/conversation';
import type { ApiRequest } from '../shared/runner';
import { groupRounds } from './input/group-rounds';
import { historyToPrompt } from './input/history-to-prompt';
import type { ResponseRequest } from './response-request';
import { responseToolChoice } from './response-tool-choice';
import type { Conversation } from './stored-responses';

export const API_NAME = 'responses';

/** Stored items and replayed ones take the same path from here on. */
export function responseRun(request: ResponseRequest, conversation: Conversation, maxAnswers: number): ApiRequest {
  const { body, given, tools } = request;
  const { sources, functions } = tools;
  const history = groupRounds([...conversation.earlier, ...conversation.input]);
  const system: Turn[] = given.instructions
    ? [{ role: 'system', parts: [{ type: 'text', text: given.instructions }] }]
    : [];
  if (system.length + history.entries.length === 0) throw invalidField('input', 'must hold at least one message');
  if (history.due.size > maxAnswers) {
    throw invalidField('input', `at most ${maxAnswers} approval responses (TOOLGATE_MAX_CALLS_PER_ROUND)`);
  }
  for (const { item } of history.due) {
    if (item.type !== 'function_call' && !sources.some(({ label }) => label === item.server_label)) {
      throw invalidField('tools', `must name the MCP server of the approval request '${item.id}' again`);
    }
  }

  return {
    api: API_NAME,
    model: request.model,
    sources,
    functions,
    asserted: request.asserted,
    hidesRounds: false,
    maxCalls: given.max_tool_calls ?? undefined,
    facts: conversation.facts,
    prompt(offered) {
      const { turns, answered, vouched } = historyToPrompt(history, offered, new Set(conversation.earlier));
      const toolChoice = given.tool_choice ? responseToolChoice(given.tool_choice, functions, offered) : undefined;
      return { turns: [...system, ...turns], answered, toolChoice, vouched: system.length + vouched };
    },
    identity: () => ({ ...body, stream: undefined, stream_options: undefined, tools: tools.compared }),
  };
}
