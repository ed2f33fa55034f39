import type { McpScript, RecordedMcpCall, ScriptedResult, ScriptedTool } from '@toolgate/testing';

export const ERAS = ['2025-11-25', '2026-07-28'] as const;
export type Era = (typeof ERAS)[number];

/** Asks the questions, each given as the params of `elicitation/create`, and gives their answers by the same keys. */
export type Ask = (questions: Record<string, object>) => Promise<Record<string, any>>;
export type AskingTool = (ask: Ask, args: any, call: RecordedMcpCall) => Promise<ScriptedResult>;

export const form = (message: string, properties: object, required = Object.keys(properties)) => ({
  message,
  requestedSchema: { type: 'object', properties, required },
});

class InputRequired {
  constructor(readonly result: object) {}
}

/** Runs `work` from its start in each round, as a server of 2026-07-28 does. Its state is the answers so far. */
async function inRounds(params: any, work: (ask: Ask) => Promise<ScriptedResult>): Promise<ScriptedResult> {
  const given = [...JSON.parse(params.requestState ?? '[]'), ...(params.inputResponses ? [params.inputResponses] : [])];
  let round = 0;
  const ask: Ask = async (questions) => {
    if (round < given.length) return given[round++];
    const requests = Object.entries(questions).map(([key, params]) => [key, { method: 'elicitation/create', params }]);
    const inputRequests = Object.fromEntries(requests);
    throw new InputRequired({ resultType: 'input_required', inputRequests, requestState: JSON.stringify(given) });
  };
  return work(ask).catch((error) => (error instanceof InputRequired ? error.result : Promise.reject(error)));
}

/** A server whose tools ask their user, in the way of one revision. It asks whatever its client has declared. */
export function askingServer(era: Era, asking: Record<string, AskingTool>): McpScript & { tools: ScriptedTool[] } {
  const waiting = new Map<unknown, (response: any) => void>();
  let lastId = 0;
  const askOn =
    (call: RecordedMcpCall): Ask =>
    async (questions) => {
      const answers = Object.entries(questions).map(async ([key, params]) => {
        const id = `question ${++lastId}`;
        call.send({ id, method: 'elicitation/create', params });
        const { result, error } = await new Promise<any>((resolve) => waiting.set(id, resolve));
        if (error) throw new Error(`Nobody can be asked: ${error.message}`);
        return [key, result];
      });
      return Object.fromEntries(await Promise.all(answers));
    };
  const tools = Object.entries(asking).map(([name, work]): ScriptedTool => ({
    name,
    description: `Does ${name}.`,
    run: (args, call) =>
      era === '2025-11-25' ? work(askOn(call), args, call) : inRounds(call.params, (ask) => work(ask, args, call)),
  }));
  if (era === '2026-07-28') return { tools, transport: 'stateless-http' };
  return { tools, sessions: true, intercept: ({ message }) => void waiting.get(message.id)?.(message) };
}
