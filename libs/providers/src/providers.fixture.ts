import { connect as dial } from 'node:net';
import type { ProviderKind, ProviderOptions, ProviderPolicy } from '@toolgate/contracts';
import {
  callsOf,
  type Delta,
  type ModelRequest,
  type ToolChoice,
  type ToolDefinition,
  type ToolResultPart,
  type Turn,
} from '@toolgate/conversation';
import { Egress, type EgressResponse } from '@toolgate/egress';
import { startModel, type ModelOptions, type ModelScript, type ScriptedModel } from '@toolgate/testing';
import { chatMessagesToTurns, ModelGateway, type ModelGatewayOptions, type RoundOptions } from '.';

export const KINDS: ProviderKind[] = ['openai', 'anthropic', 'google', 'openai-responses'];
export const KEY = 'sk-CANARY-0123456789';
const MODELS = {
  openai: 'gpt-4o',
  anthropic: 'claude-sonnet-4-5',
  google: 'gemini-3-pro',
  'openai-responses': 'gpt-5',
};
export const question = chatMessagesToTurns([{ role: 'user', content: 'How many are left?' }]);

export const countTool: ToolDefinition = {
  name: 'depot__count',
  source: 'depot',
  description: 'Counts stock',
  parameters: {
    type: 'object',
    properties: { row: { type: 'integer' }, floor: { type: 'integer' } },
    required: ['row'],
  },
};

export interface Setup extends Partial<ModelRequest> {
  kind?: ProviderKind;
  tools?: ToolDefinition[];
  options?: ProviderOptions;
  query?: string;
  /** The provider's URL without its scheme. Its name is never looked up, and every connection ends at the mock. */
  at?: string;
  limits?: Partial<ModelGatewayOptions>;
  mock?: Partial<ModelOptions>;
  /** The tenant's `egress`. */
  allow?: string[];
}

const egress = new Egress();
const started: Pick<ScriptedModel, 'stop'>[] = [];
afterEach(() => Promise.all(started.splice(0).map((mock) => mock.stop())));
afterAll(() => egress.close());

/** A scripted model, and the real way to it. `ask` runs one round and gathers its deltas. */
export async function connect(script: ModelScript, setup: Setup = {}) {
  const {
    kind = 'openai',
    tools = [countTool],
    options = {},
    query = '',
    at,
    limits,
    allow = ['127.0.0.1/32'],
    mock: strictness,
    ...given
  } = setup;
  const mock = await startModel({ kind, script, apiKey: KEY, ...strictness });
  started.push(mock);
  const provider: ProviderPolicy = {
    name: 'main',
    kind,
    base_url: at ? `http://${at}` : mock.url + query,
    api_key: KEY,
    models: ['*'],
    fallbacks: [],
    options,
  };
  const toMock = () => dial(Number(new URL(mock.url).port), '127.0.0.1');
  const way = at ? new Egress({ resolve: async () => ['127.0.0.1'], dial: toMock }) : egress;
  if (at) started.push({ stop: () => way.close() });
  let trace: RoundOptions['headers'];
  const models = new ModelGateway({
    ...{ egress: way, timeoutMs: 30_000, maxResponseBytes: 1 << 24, retries: 0, ...limits },
    ledger: { reserve: async () => () => {}, charge() {} },
    observer: { round: (_client, _route, _operation, send) => send(trace), failed() {} },
  });
  const policy: any = { snapshot: { egress: allow, providers: [provider], budgets: [], prices: [] }, key: {} };
  const caller = (signal = new AbortController().signal) => ({
    policy,
    user: null,
    client: { signal, span: undefined, startedAt: 0 },
  });
  const empty = { settings: {}, fieldNames: {}, fields: {}, dialectOnly: [], headers: {} };
  const request: ModelRequest = { model: MODELS[kind], stream: false, dialect: 'openai', ...empty, ...given };
  const deltas: Delta[] = [];
  const onDelta = request.stream ? (delta: Delta) => void deltas.push(delta) : undefined;
  const open = (signal?: AbortSignal) => models.open(caller(signal), request, tools);
  async function ask(turns: readonly Turn[] = question, toolChoice?: ToolChoice, more?: RoundOptions) {
    trace = more?.headers;
    return open(more?.signal).round({ turns, toolChoice }, { onDelta, ...more });
  }
  /** Relays a body, and gives the text of the answer. */
  async function relay(bytes: Buffer): Promise<string> {
    let text = '';
    const deliver = async (answer: EgressResponse) => void (text = await answer.text());
    await models.relay(caller(), {
      model: 'm',
      body: JSON.parse(bytes.toString()),
      bytes,
      deliver,
      delivered: () => false,
    });
    return text;
  }
  /** One round, with all the warnings that a run would show. */
  async function warned(turns: readonly Turn[] = question, toolChoice?: ToolChoice) {
    const model = open();
    const round = await model.round({ turns, toolChoice }, { onDelta });
    const body: any = mock.requests.at(-1)?.body;
    return { round, body, warnings: [...model.warnings, ...(round.warnings ?? [])] };
  }
  return { mock, provider, listModels: () => models.listModels(policy, provider), relay, open, ask, warned, deltas };
}

/** The question, the model's turn, and one result for each of its calls. */
export function answered(turn: Turn, result: Partial<ToolResultPart> = {}): Turn[] {
  const parts = callsOf(turn).map(({ id }): ToolResultPart => ({
    type: 'tool-result',
    callId: id,
    content: [{ type: 'text', text: '3 left' }],
    isError: false,
    ...result,
  }));
  return [...question, turn, { role: 'tool', parts }];
}

export const said = (role: Turn['role'], text: string): Turn => ({ role, parts: [{ type: 'text', text }] });

export const called = (id: string, name = countTool.name, written = '{"row":1}'): Turn => ({
  role: 'assistant',
  parts: [{ type: 'tool-call', id, name, arguments: written }],
});

export const picture: Partial<ToolResultPart> = {
  content: [{ type: 'file', mediaType: 'image/png', source: { base64: 'cGljdHVyZQ==' } }],
};
