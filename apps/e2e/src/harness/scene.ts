import {
  eventually,
  startMcpServer,
  startModel,
  type McpScript,
  type ModelScript,
  type ModelStep,
  type ScriptedModel,
} from '@toolgate/testing';
import type { TenantSetup } from './admin';
import type { Plane, Toolgate } from './toolgate';

export interface SceneSetup extends TenantSetup {
  script?: ModelScript;
  kind?: 'openai' | 'openai-responses' | 'anthropic' | 'google';
  /** The server behind the registered source `depot`. By default it has `peek`, `book` and `purge`. */
  server?: McpScript;
  /** More fields for that source. */
  source?: object;
}

export interface Question {
  stream?: boolean;
  headers?: Record<string, string>;
  gateway?: Plane;
  key?: string;
  signal?: AbortSignal;
  /** Anything else goes into the body. */
  [field: string]: unknown;
}

export const DEPOT = { type: 'mcp', server_label: 'depot' };

/** A step in which the model calls one tool. */
export const calling = (name: string, args: any = {}): ModelStep => ({ calls: [{ name, arguments: args }] });

/** A model that takes these steps, and then repeats the results that it was given. */
export const thenEcho =
  (...steps: ModelStep[]): ModelScript =>
  ({ round, results }) =>
    steps[round] ?? { text: results.join(' | ') || 'nothing' };

/** A promise that the test resolves. */
export function gate(): { passed: Promise<void>; open: () => void } {
  let open!: () => void;
  return { passed: new Promise((resolve) => (open = resolve)), open };
}

const started: { stop(): Promise<unknown> }[] = [];
afterEach(() => Promise.all(started.splice(0).map((server) => server.stop())));

/** Stops a server when the test ends. */
export function stopping<T extends { stop(): Promise<unknown> }>(server: T): T {
  started.push(server);
  return server;
}

export type Scene = Awaited<ReturnType<typeof openScene>>;

/** A tenant of its own, with a scripted model and one registered source. */
export async function openScene(toolgate: Toolgate, setup: SceneSetup = {}) {
  const { kind = 'openai', script = thenEcho(calling('depot__peek')) } = setup;
  const model: ScriptedModel = stopping(await startModel({ kind, script }));
  const tools = ['peek', 'book', 'purge'].map((name) => ({ name, description: `Does ${name}.` }));
  const server = stopping(await startMcpServer({ tools, ...setup.server }));
  const tenant = await toolgate.admin.createTenant({
    ...setup,
    providers: { model: { kind, base_url: model.url, api_key: 'provider-key', models: ['*'] }, ...setup.providers },
    sources: { depot: { url: server.url, ...setup.source }, ...setup.sources },
  });

  /** One chat completion through the stock client; a stream goes through its `stream()` helper. */
  async function ask({ stream, headers, gateway = toolgate.gateways[0], key, signal, ...fields }: Question = {}) {
    const { completions } = tenant.openai(gateway, key ? { apiKey: key } : {}).chat;
    const body: any = { model: 'scripted', messages: [{ role: 'user', content: 'Go on.' }], tools: [DEPOT], ...fields };
    const completion: any = stream
      ? await completions
          .stream({ stream_options: { include_usage: true }, ...body }, { headers, signal })
          .finalChatCompletion()
      : await completions.create(body, { headers, signal });
    const [{ message, finish_reason }] = completion.choices;
    return { ...completion, message, text: message.content, finish_reason };
  }

  return {
    model,
    server,
    tenant,
    ask,
    /** The error that the client throws. */
    refusal: (question?: Question): Promise<any> =>
      ask(question).then(
        () => Promise.reject(new Error('The request succeeded')),
        (error) => error,
      ),
    /** Waits until the log, oldest first, matches. */
    logged: (expected: object[]) =>
      eventually(async () => {
        const calls = (await tenant.calls()).reverse();
        expect(calls).toMatchObject(expected);
        return calls;
      }),
    /** Decides the one pending approval as the admin. */
    async decide(approve: boolean, reason?: string) {
      const [{ id }] = await eventually(async () => {
        const { data } = await toolgate.admin.get(`${tenant.path}/approvals?status=pending`);
        expect(data).toHaveLength(1);
        return data;
      });
      return toolgate.admin.post(`${tenant.path}/approvals/${id}/decision`, { approve, reason });
    },
  };
}
