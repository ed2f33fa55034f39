export const APIS = ['chat', 'responses', 'messages'] as const;
export const KINDS = ['openai', 'openai-responses', 'anthropic', 'google'] as const;

const PATHS = { chat: 'chat/completions', responses: 'responses', messages: 'messages' };

export interface Question {
  api?: (typeof APIS)[number];
  model?: string;
  user?: string;
  /** Whether the source `depot` is offered. */
  tools?: boolean;
  signal?: AbortSignal;
  /** Anything else goes into the body. */
  [field: string]: unknown;
}

/** One turn on any model API, with no client in between. */
export function post(gateway: { url: string }, key: string, question: Question = {}): Promise<Response> {
  const { api = 'chat', model = 'scripted', user, tools, signal, ...fields } = question;
  const messages = [{ role: 'user', content: 'Go on.' }];
  const depot = tools ? [{ type: 'mcp', server_label: 'depot', require_approval: 'never' }] : undefined;
  const own = {
    chat: { messages, user, tools: depot },
    responses: { input: messages, user, tools: depot, store: false },
    messages: {
      messages,
      max_tokens: 200,
      metadata: { user_id: user },
      mcp_servers: tools ? [{ name: 'depot' }] : undefined,
    },
  };
  return fetch(`${gateway.url}/v1/${PATHS[api]}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model, ...own[api], ...fields }),
    signal,
  });
}

export async function ask(...asked: Parameters<typeof post>) {
  const response = await post(...asked);
  return { status: response.status, headers: response.headers, text: await response.text() };
}
