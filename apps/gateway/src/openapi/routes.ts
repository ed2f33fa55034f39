import { answerInputSchema, connectionPageSchema, connectionQuerySchema, connectionSchema } from '@toolgate/contracts';
import type { z } from 'zod';
import { confirmInputSchema, linkInputSchema } from '../apis/connections/connection-input';
import { pageSchema } from '../apis/responses/stored/input-items';
import * as replies from './reply-bodies';
import {
  chatBody,
  compactBody,
  embeddingsBody,
  inputTokensBody,
  messageBody,
  messageCountBody,
  responseBody,
  rpcBody,
} from './request-bodies';

export interface Route {
  readonly summary: string;
  /** Default: a tenant's key. */
  readonly access?: 'open' | 'metrics';
  readonly headers?: readonly (keyof typeof HEADERS)[];
  /** Whether it takes `?user=`. */
  readonly byUser?: true;
  readonly query?: z.ZodObject;
  readonly body?: z.ZodType;
  /** Whether it may also answer with a stream of events. */
  readonly streams?: true;
  /** Null for plain text, and `page` for HTML or a redirect. */
  readonly reply: z.ZodType | 'page' | null;
  /** Default: OpenAI's. */
  readonly error?: z.ZodType;
}

export const HEADERS = {
  'x-toolgate-conversation': 'Names the conversation, for the log and for rules that read `run`',
  'x-toolgate-call-source': "Where the request comes from; by default the API's name",
  'x-toolgate-wait': 'Seconds to hold the request open for an approval; by default 0',
  'x-toolgate-user': 'The acting user',
  'x-toolgate-run': 'The run that this request, sent again, resumes',
  'x-toolgate-elicitation': "`form`, `url` or both: the kinds of a source's question that the app shows its user",
  'x-toolgate-include': '`messages` adds the hidden rounds as `toolgate.messages`',
  'Idempotency-Key': 'The same request again replays or continues its run, and repeats no call',
};

const context = ['x-toolgate-conversation', 'x-toolgate-call-source', 'x-toolgate-wait'] as const;
const run = [...context, 'x-toolgate-run', 'x-toolgate-elicitation', 'Idempotency-Key'] as const;
const mcp = {
  headers: [...context, 'x-toolgate-user'],
  body: rpcBody,
  streams: true,
  reply: replies.rpcAnswer,
  error: replies.rpcError,
} as const;

const oauth = { access: 'open', error: replies.oauthError } as const;
const page = { access: 'open', reply: 'page' } as const;

export const ROUTES: Record<`${'get' | 'post' | 'delete'} /${string}`, Route> = {
  'post /v1/chat/completions': {
    summary: "OpenAI's Chat Completions, with MCP tools run by the gateway",
    headers: [...run, 'x-toolgate-include'],
    body: chatBody,
    streams: true,
    reply: replies.chatCompletion,
  },
  'post /v1/responses': {
    summary: "OpenAI's Responses",
    headers: run,
    body: responseBody,
    streams: true,
    reply: replies.response,
  },
  'post /v1/responses/compact': {
    summary: 'Compact a conversation',
    headers: run,
    body: compactBody,
    reply: replies.compaction,
  },
  'post /v1/responses/input_tokens': {
    summary: "Count or estimate a request's tokens",
    body: inputTokensBody,
    reply: replies.inputTokens,
  },
  'get /v1/responses/{id}': { summary: 'Read a stored response', byUser: true, reply: replies.response },
  'get /v1/responses/{id}/input_items': {
    summary: 'List the items that a stored response was made from',
    byUser: true,
    query: pageSchema,
    reply: replies.inputItems,
  },
  'delete /v1/responses/{id}': { summary: 'Delete a stored response', byUser: true, reply: replies.deleted },
  'post /v1/messages': {
    summary: "Anthropic's Messages",
    headers: run,
    body: messageBody,
    streams: true,
    reply: replies.message,
    error: replies.anthropicError,
  },
  'post /v1/messages/count_tokens': {
    summary: "Count a message request's input tokens, its MCP tools included",
    body: messageCountBody,
    reply: replies.messageTokens,
    error: replies.anthropicError,
  },
  'post /v1/embeddings': { summary: "OpenAI's Embeddings", body: embeddingsBody, reply: replies.embeddings },
  'get /v1/models': { summary: "List the tenant's models", reply: replies.models },
  'get /v1/models/{model}': { summary: 'Read a model', reply: replies.model },
  'get /v1/runs/{id}': { summary: 'Read a run', byUser: true, reply: replies.run },
  'delete /v1/runs/{id}': { summary: 'Withdraw a run', byUser: true, reply: replies.run },
  'post /v1/questions/{id}/answer': {
    summary: "Answer a source's question",
    byUser: true,
    body: answerInputSchema,
    reply: replies.answered,
  },
  'get /v1/connections': {
    summary: "List users' connections to sources",
    query: connectionQuerySchema,
    reply: connectionPageSchema,
  },
  'post /v1/connections': {
    summary: 'Make a link with which a user connects a source',
    body: linkInputSchema,
    reply: replies.connectLink,
  },
  'post /v1/connections/confirm': {
    summary: "Confirm a user's consent",
    body: confirmInputSchema,
    reply: connectionSchema,
  },
  'delete /v1/connections/{id}': { summary: 'Revoke a connection', byUser: true, reply: replies.deleted },
  'get /connect/v1': { summary: 'What a link to connect a source opens', ...page },
  'get /connect/v1/{tenant}/{label}/callback': {
    summary: "Where a source's authorization server sends a user back to",
    ...page,
  },
  'get /connect/v1/{tenant}/{label}/client.json': {
    summary: "The client ID metadata document for a source's users",
    access: 'open',
    reply: replies.clientDocument,
  },
  'post /mcp': { summary: 'MCP: the tools of all the sources that the key reaches', ...mcp },
  'post /mcp/{label}': { summary: 'MCP: the tools of one source, under their own names', ...mcp },
  'post /t/{tenant}/mcp': { summary: 'MCP for clients that sign in: all sources', ...mcp },
  'post /t/{tenant}/mcp/{label}': { summary: 'MCP for clients that sign in: one source', ...mcp },
  'get /.well-known/oauth-protected-resource/{path}': {
    summary: 'Where to sign in for the MCP endpoint at `path`',
    reply: replies.resourceMetadata,
    ...oauth,
  },
  'get /.well-known/oauth-authorization-server/{path}': {
    summary: "The metadata of a tenant's authorization server, whose `path` is t/TENANT",
    reply: replies.serverMetadata,
    ...oauth,
  },
  'get /t/{tenant}/.well-known/oauth-authorization-server': {
    summary: 'The same, for clients that append the path',
    reply: replies.serverMetadata,
    ...oauth,
  },
  'post /t/{tenant}/oauth/register': {
    summary: 'Register an MCP client (RFC 7591)',
    reply: replies.registration,
    ...oauth,
  },
  'get /t/{tenant}/oauth/authorize': { summary: 'Ask a user to allow an MCP client', ...page },
  'post /t/{tenant}/oauth/authorize': { summary: "Take the user's answer, and send them to the issuer", ...page },
  'post /t/{tenant}/oauth/token': {
    summary: 'Exchange a code or a refresh token, sent as a form',
    reply: replies.tokens,
    ...oauth,
  },
  'post /t/{tenant}/oauth/revoke': { summary: 'End the sign-in of a token (RFC 7009)', reply: replies.empty, ...oauth },
  'get /auth/v1/callback': { summary: "Where a tenant's issuer sends a browser back to", ...page },
  'get /.well-known/jwks.json': {
    summary: 'The keys that sign call assertions',
    access: 'open',
    reply: replies.keySet,
  },
  'get /healthz': { summary: 'Whether the process is alive', access: 'open', reply: replies.health },
  'get /readyz': { summary: 'Whether policy is confirmed and Redis answers', access: 'open', reply: replies.health },
  'get /metrics': { summary: 'Prometheus metrics', access: 'metrics', reply: null },
};
