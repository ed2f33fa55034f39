import { invalidField, type ProviderPolicy } from '@toolgate/contracts';
import { EgressError, type EgressResponse } from '@toolgate/egress';
import { isJsonObject, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { CHAT_PATH } from '../../chat/chat-round';
import { ProviderError } from '../../provider-error';
import type { Upstream } from '../../upstream';
import { estimateBodyTokens } from '../estimate-tokens';
import type { GatewayParts } from '../gateway-parts';
import type { RoundSize } from '../meter';
import type { ModelCaller, Route } from '../ports';
import { answererOf, routesFor } from '../routes';
import { tryInTurn } from '../try-in-turn';
import { geminiEmbeddings } from './gemini-embeddings';
import { MeteredAnswer } from './metered-answer';

export const EMBEDDINGS_PATH = '/embeddings';

export interface RelayedRequest {
  readonly model: string;
  /** Follows the base URL. Default: that of Messages for kind `anthropic`, else that of Chat Completions. */
  readonly path?: string;
  readonly body: JsonObject;
  /** The body as the app wrote it, if nothing in it was changed. */
  readonly bytes?: Buffer;
  readonly headers?: Readonly<Record<string, string>>;
  /** Passes an answer on to the app. If `mayFallBack`, it sends nothing before the first chunk. */
  deliver(answer: EgressResponse, mayFallBack: boolean): Promise<void>;
  /** Whether anything has been sent to the app. */
  delivered(): boolean;
  /** Answers the request with a run, for a fallback of another kind. Embeddings need none. */
  readonly runInstead?: (provider: ProviderPolicy) => Promise<void>;
}

const ASK_FOR_USAGE = Buffer.from(',"stream_options":{"include_usage":true}}');

/** The providers that have refused `stream_options`, until their tenant's configuration changes. */
const refusesStreamOptions = new WeakSet<ProviderPolicy>();

export function relay(parts: GatewayParts, caller: ModelCaller, request: RelayedRequest): Promise<void> {
  const { policy, client } = caller;
  const all = routesFor(policy, request.model, request.body);
  const embeds = request.path === EMBEDDINGS_PATH;
  const { kind, name } = all[0].provider;
  if (embeds && kind === 'anthropic') {
    throw invalidField('model', `its provider '${name}' is of kind 'anthropic', which has no embeddings`);
  }
  // Another model's vectors cannot be compared with this one's.
  const alike = ({ provider, model }: Route): boolean => model === request.model && provider.kind !== 'anthropic';
  const routes = embeds ? all.filter(alike) : all;

  async function attempt(route: Route, isLast: boolean): Promise<void> {
    if (embeds || route.provider.kind === kind) return relayTo(parts, caller, request, route, !isLast);
    client.onlyRoute = route;
    await request.runInstead?.(route.provider).finally(() => (client.onlyRoute = undefined));
  }
  return tryInTurn(caller, parts.observer, { routes, attempt, delivered: () => request.delivered() });
}

async function relayTo(
  parts: GatewayParts,
  caller: ModelCaller,
  request: RelayedRequest,
  route: Route,
  mayFallBack: boolean,
): Promise<void> {
  const { policy, client } = caller;
  const { provider, model } = route;
  const upstream = parts.upstream(policy, provider);
  const { path = provider.kind === 'anthropic' ? '/messages' : CHAT_PATH } = request;
  const size = sizeOf(request.body, path);
  // A body may name two models, and a provider may read the one that was not checked against the key's.
  const asWritten = model === request.model && !policy.key.models;
  const body = asWritten ? request : { body: { ...request.body, model } };

  await parts.meter.round(caller, route, size, async (progress, trace) => {
    const headers = trace ? { ...request.headers, ...trace } : request.headers;
    const send = (to: string, bytes: Buffer): Promise<EgressResponse> =>
      upstream.relay(to, { body: bytes, headers, signal: client.signal });
    try {
      const { response, askedForUsage } =
        provider.kind === 'google'
          ? { response: await geminiEmbeddings(model, request.body, send), askedForUsage: false }
          : await sendBody(upstream, body, path, send);
      progress.accepted = true;
      client.answeredBy = answererOf(route);
      const options = { upstream, progress, operation: size.operation, askedForUsage, mayFallBack };
      const answer = new MeteredAnswer(response, options);
      await request.deliver(answer, mayFallBack);
      progress.accepted = !answer.failed;
      return { usage: progress.final };
    } catch (error) {
      throw error instanceof EgressError ? brokenAnswer(provider, error) : error;
    }
  });
}

/** A stream of Chat Completions has usage only if that is asked for. So the gateway asks, where the app has not. */
async function sendBody(
  { provider, address }: Upstream,
  { body, bytes }: Pick<RelayedRequest, 'body' | 'bytes'>,
  path: string,
  send: (path: string, bytes: Buffer) => Promise<EgressResponse>,
): Promise<{ response: EgressResponse; askedForUsage: boolean }> {
  const options = body.stream_options ?? {};
  const lacksUsage = path === CHAT_PATH && body.stream === true && isJsonObject(options) && !options.include_usage;
  if (lacksUsage && address.profile.stream_options && !refusesStreamOptions.has(provider)) {
    const asking =
      bytes && body.stream_options === undefined
        ? Buffer.concat([bytes.subarray(0, bytes.lastIndexOf('}')), ASK_FOR_USAGE])
        : Buffer.from(stringifyJson({ ...body, stream_options: { ...options, include_usage: true } }));
    try {
      return { response: await send(path, asking), askedForUsage: true };
    } catch (error) {
      const refused = error instanceof ProviderError && /stream_options|include_usage/i.test(error.message);
      if (!refused || ![400, 422].includes(error.status)) throw error;
    }
    const response = await send(path, bytes ?? Buffer.from(stringifyJson(body)));
    refusesStreamOptions.add(provider);
    return { response, askedForUsage: false };
  }
  return { response: await send(path, bytes ?? Buffer.from(stringifyJson(body))), askedForUsage: false };
}

export function brokenAnswer({ name }: ProviderPolicy, error: EgressError): ProviderError {
  return new ProviderError(`The answer of provider '${name}' broke off: ${error.message}`);
}

function sizeOf(body: JsonObject, path: string): RoundSize {
  return {
    operation: path === EMBEDDINGS_PATH ? 'embeddings' : 'chat',
    inputTokens: () => estimateBodyTokens(body),
    maxOutputTokens: body.max_completion_tokens ?? body.max_output_tokens ?? body.max_tokens,
    choices: body.n,
    serviceTier: body.service_tier,
  };
}
