import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { DEPOT } from './scene';

export interface Asking {
  url: string;
  key: string;
  /** In the API's own form. `said` and `answered` make messages that every API takes. */
  history: any[];
  stream?: boolean;
  user?: string;
  system?: string;
  /** A bearer token for the source. */
  token?: string;
  /** Beside the source `depot`. */
  labels?: string[];
  headers?: Record<string, string>;
  /** Options of the stock client. By default it makes no retries. */
  client?: { maxRetries?: number; fetch?: typeof fetch; defaultHeaders?: Record<string, null> };
}

export interface Answered {
  id: string;
  text: string;
  toolgate: any;
  /** What an app that keeps everything adds to its history. */
  kept: any[];
}

export const said = (content: string) => ({ role: 'user', content });
export const answered = (content: string) => ({ role: 'assistant', content });

const openAi = ({ url, key, client }: Asking) =>
  new OpenAI({ baseURL: `${url}/v1`, apiKey: key, maxRetries: 0, ...client });

const mcpEntries = ({ token, labels = [] }: Asking) => [
  { ...DEPOT, authorization: token, require_approval: 'never' },
  ...labels.map((server_label) => ({ type: 'mcp', server_label, require_approval: 'never' })),
];

/** One turn with the source `depot`, through each model API's official client. */
export const MODEL_APIS: Record<string, (asking: Asking) => Promise<Answered>> = {
  async 'Chat Completions'(asking) {
    const { history, stream, user, system, headers } = asking;
    const { completions } = openAi(asking).chat;
    const messages = system ? [{ role: 'system', content: system }, ...history] : history;
    const body: any = { model: 'scripted', messages, user, tools: mcpEntries(asking) };
    const reply: any = await (stream
      ? completions.stream(body, { headers }).finalChatCompletion()
      : completions.create(body, { headers }));
    const { message } = reply.choices[0];
    return { id: reply.id, text: message.content, toolgate: reply.toolgate, kept: [message] };
  },

  async Responses(asking) {
    const { history, stream, user, system, headers } = asking;
    const { responses } = openAi(asking);
    const body: any = { model: 'scripted', input: history, instructions: system, user, tools: mcpEntries(asking) };
    const reply: any = await (stream
      ? responses.stream(body, { headers }).finalResponse()
      : responses.create(body, { headers }));
    if (reply.status !== 'completed') throw new Error(`The response is ${reply.status}`);
    const parts = reply.output.flatMap((item: any) => (item.type === 'message' ? item.content : []));
    const text = parts.map((part: any) => part.text).join('');
    return { id: reply.id, text, toolgate: reply.toolgate, kept: reply.output };
  },

  async Messages({ url, key, client, history, stream, user, system, token, labels = [], headers }) {
    const { messages } = new Anthropic({ baseURL: url, apiKey: key, maxRetries: 0, ...client }).beta;
    const body: any = {
      model: 'scripted',
      max_tokens: 100,
      messages: history,
      system,
      metadata: { user_id: user },
      mcp_servers: [{ name: 'depot', authorization_token: token }, ...labels.map((name) => ({ name }))],
    };
    let reply: any;
    if (stream) {
      let toolgate: unknown;
      const events = messages
        .stream(body, { headers })
        .on('streamEvent', (event: any) => (toolgate ??= event.toolgate));
      reply = { ...(await events.finalMessage()), toolgate };
    } else {
      reply = await messages.create(body, { headers });
    }
    const text = reply.content.map((block: any) => block.text ?? '').join('');
    return { id: reply.id, text, toolgate: reply.toolgate, kept: [{ role: 'assistant', content: reply.content }] };
  },
};
