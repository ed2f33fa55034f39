import { invalidField, type RunFacts } from '@toolgate/contracts';
import type { Turn } from '@toolgate/conversation';
import type { ApiRequest } from '../shared/runner';
import type { History } from './input/group-rounds';
import { historyToPrompt } from './input/history-to-prompt';
import { assertionsOf, type ResponseRequest } from './response-request';
import { responseToolChoice } from './tools/response-tool-choice';

export const API_NAME = 'responses';

/** Stored items and replayed ones take the same path from here on. `facts` are those of the stored ones. */
export function responseRun(
  request: ResponseRequest,
  history: History,
  facts: RunFacts,
  maxAnswers: number,
): ApiRequest {
  const { body, given, tools } = request;
  const { sources, app } = tools;
  const { functions, findable } = app;
  const { tool_choice: choice } = given;
  const system: Turn[] = given.instructions
    ? [{ role: 'system', parts: [{ type: 'text', text: given.instructions }] }]
    : [];
  if (system.length + history.entries.length === 0) throw invalidField('input', 'must hold at least one message');
  if (history.due.size > maxAnswers) {
    throw invalidField('input', `at most ${maxAnswers} approval responses (TOOLGATE_MAX_CALLS_PER_ROUND)`);
  }
  for (const { item } of history.due) {
    // A request that was read from its journal has no label.
    if (item.type !== 'app_call' && !sources.some(({ label }) => label === (item.server_label || label))) {
      throw invalidField('tools', `must name the MCP server of the approval request '${item.id}' again`);
    }
  }

  return {
    api: API_NAME,
    model: request.model,
    sources,
    functions,
    asserted: assertionsOf(body),
    hidesRounds: true,
    maxCalls: given.max_tool_calls ?? undefined,
    facts,
    search: { functions: findable, keepsDefinitions: app.searches },
    toolList: (offered) => [...app.offeredAtOnce, ...offered.map(({ definition }) => definition)],
    prompt(offered) {
      const { turns, answered, vouched } = historyToPrompt(history, offered, new Set(request.earlier));
      return { turns: [...system, ...turns], answered, vouched: system.length + vouched };
    },
    toolChoice: choice ? (offered) => responseToolChoice(choice, app, offered) : undefined,
    identity: () => ({ ...body, stream: undefined, stream_options: undefined, tools: tools.compared }),
  };
}
