import type { z } from 'zod';
import * as replies from './reply-bodies';
import { chatBody, messageBody, messageCountBody, responseBody, rpcBody } from './request-bodies';

export interface Route {
  readonly summary: string;
  /** Default: a tenant's key. */
  readonly access?: 'open' | 'metrics';
  readonly headers?: readonly (keyof typeof HEADERS)[];
  /** Whether it takes `?user=`. */
  readonly byUser?: true;
  readonly body?: z.ZodType;
  /** Null for plain text. A route with a body may also answer with a stream of events. */
  readonly reply: z.ZodType | null;
  /** Default: OpenAI's. */
  readonly error?: z.ZodType;
}

export const HEADERS = {
  'x-toolgate-conversation': 'Names the conversation, for the log and for rules that read `run`',
  'x-toolgate-call-source': "Where the request comes from; by default the API's name",
  'x-toolgate-wait': 'Seconds to hold the request open for an approval; by default 0',
  'x-toolgate-user': 'The acting user',
  'x-toolgate-run': 'The run that this request, sent again, resumes',
  'x-toolgate-include': '`messages` adds the hidden rounds as `toolgate.messages`',
  'Idempotency-Key': 'The same request again replays or continues its run, and repeats no call',
};

const context = ['x-toolgate-conversation', 'x-toolgate-call-source', 'x-toolgate-wait'] as const;
const run = [...context, 'x-toolgate-run', 'Idempotency-Key'] as const;
const mcp = {
  headers: [...context, 'x-toolgate-user'],
  body: rpcBody,
  reply: replies.rpcAnswer,
  error: replies.rpcError,
} as const;

export const ROUTES: Record<`${'get' | 'post' | 'delete'} /${string}`, Route> = {
  'post /v1/chat/completions': {
    summary: "OpenAI's Chat Completions, with MCP tools run by the gateway",
    headers: [...run, 'x-toolgate-include'],
    body: chatBody,
    reply: replies.chatCompletion,
  },
  'post /v1/responses': { summary: "OpenAI's Responses", headers: run, body: responseBody, reply: replies.response },
  'get /v1/responses/{id}': { summary: 'Read a stored response', byUser: true, reply: replies.response },
  'delete /v1/responses/{id}': { summary: 'Delete a stored response', byUser: true, reply: replies.deleted },
  'post /v1/messages': {
    summary: "Anthropic's Messages",
    headers: run,
    body: messageBody,
    reply: replies.message,
    error: replies.anthropicError,
  },
  'post /v1/messages/count_tokens': {
    summary: "Count a message request's input tokens, its MCP tools included",
    body: messageCountBody,
    reply: replies.messageTokens,
    error: replies.anthropicError,
  },
  'get /v1/models': { summary: "List the tenant's models", reply: replies.models },
  'get /v1/models/{model}': { summary: 'Read a model', reply: replies.model },
  'get /v1/runs/{id}': { summary: 'Read a stored run', byUser: true, reply: replies.run },
  'delete /v1/runs/{id}': { summary: 'Withdraw a run', byUser: true, reply: replies.run },
  'post /mcp': { summary: 'MCP: the tools of all the sources that the key reaches', ...mcp },
  'post /mcp/{label}': { summary: 'MCP: the tools of one source, under their own names', ...mcp },
  'get /.well-known/jwks.json': {
    summary: 'The keys that sign call assertions',
    access: 'open',
    reply: replies.keySet,
  },
  'get /healthz': { summary: 'Whether the process is alive', access: 'open', reply: replies.health },
  'get /readyz': { summary: 'Whether policy is confirmed and Redis answers', access: 'open', reply: replies.health },
  'get /metrics': { summary: 'Prometheus metrics', access: 'metrics', reply: null },
};
