import Anthropic from '@anthropic-ai/sdk';
import type { Toolgate } from '../harness';
import { openScene, type Scene, type SceneSetup } from '../harness/scene';

export const KINDS = ['openai', 'openai-responses', 'anthropic', 'google'] as const;
export const SERVER = { type: 'url', name: 'depot' };
export const TOOLSET = { type: 'mcp_toolset', mcp_server_name: 'depot' };
export const ASK_USER = { name: 'ask_user', input_schema: { type: 'object', properties: { q: { type: 'string' } } } };
export const QUESTION = { role: 'user', content: 'Go on.' };
export const BODY = { model: 'scripted', max_tokens: 2000, messages: [QUESTION] };
export const MCP = { mcp_servers: [SERVER], tools: [TOOLSET] };

interface Question {
  stream?: boolean;
  headers?: Record<string, string>;
  /** Anything else goes into the body. */
  [field: string]: unknown;
}

export interface MessagesScene extends Scene {
  client: Anthropic;
  /** One message through the stock client; a stream goes through its `stream()` helper. */
  send(question?: Question): Promise<any>;
  /** The error that the client throws. */
  failure(question?: Question): Promise<any>;
  post(body: string, headers?: object): Promise<Response>;
}

export async function openMessages(toolgate: Toolgate, setup?: SceneSetup): Promise<MessagesScene> {
  const scene = await openScene(toolgate, setup);
  const baseURL = toolgate.gateways[0].url;
  const client = new Anthropic({ baseURL, apiKey: scene.tenant.key, authToken: null, maxRetries: 0 });

  async function send({ stream, headers, ...fields }: Question = {}): Promise<any> {
    const body: any = { ...BODY, ...MCP, betas: ['mcp-client-2025-11-20'], ...fields };
    if (!stream) return client.beta.messages.create(body, { headers });
    let summary: unknown;
    const events = client.beta.messages.stream(body, { headers });
    events.on('streamEvent', (event: any) => (summary = event.toolgate ?? summary));
    return { ...(await events.finalMessage()), toolgate: summary };
  }

  return {
    ...scene,
    client,
    send,
    failure: (question) =>
      send(question).then(
        () => Promise.reject(new Error('The request succeeded')),
        (error) => error,
      ),
    post: (body, headers) =>
      fetch(`${baseURL}/v1/messages`, { method: 'POST', headers: { 'x-api-key': scene.tenant.key, ...headers }, body }),
  };
}

export const typesOf = ({ content }: any): string[] => content.map(({ type }: any) => type);

export const lastText = ({ content }: any): string => content.at(-1).text;

/** The history in which a reply is followed by the user's content. */
export const followUp = ({ content }: any, next: unknown): object[] => [
  QUESTION,
  { role: 'assistant', content },
  { role: 'user', content: next },
];
