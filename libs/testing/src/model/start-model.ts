import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import type { ProviderKind } from '@toolgate/contracts';
import { parseJson, stringifyJson } from '@toolgate/exact-json';
import { anthropicDialect } from './anthropic-dialect';
import { chatDialect } from './chat-dialect';
import type { SchemaProfile } from './check-schema';
import { checkTranscript, roundOf } from './check-transcript';
import { googleDialect } from './google-dialect';
import { Refusal, type Answer, type MockDialect, type Transcript } from './mock-dialect';
import { responsesDialect } from './responses-dialect';
import type { ModelScript, ModelStep, ReceivedRequest } from './script';
import { SERVER_RULES, type Server } from './server-rules';

export interface ModelOptions {
  readonly kind?: ProviderKind;
  readonly script: ModelScript;
  /** If given, a request without it gets a 401. */
  readonly apiKey?: string;
  readonly models?: readonly string[];
  /** Default: 128. */
  readonly maxTools?: number;
  readonly schemaProfile?: SchemaProfile;
  /** Also refuses what this service does. */
  readonly server?: Server;
}

export interface ScriptedModel {
  /** A provider's `base_url`. */
  readonly url: string;
  /** Every request for an answer, refused ones included. */
  readonly requests: ReceivedRequest[];
  /** Also empties `requests`. */
  setScript(script: ModelScript): void;
  stop(): Promise<void>;
}

const DIALECTS: Record<ProviderKind, MockDialect> = {
  openai: chatDialect,
  'openai-responses': responsesDialect,
  anthropic: anthropicDialect,
  google: googleDialect,
};

const AZURE_PATH = /^\/openai\/(v1|deployments\/[^/]+)/;

/** A model on loopback that answers from a script, and refuses what the real service of its kind refuses. */
export async function startModel(options: ModelOptions): Promise<ScriptedModel> {
  const { kind = 'openai', apiKey, models = ['scripted'], maxTools = 128 } = options;
  const { schemaProfile = kind === 'google' ? 'gemini' : 'standard' } = options;
  const rules = options.server && SERVER_RULES[options.server]();
  const dialectOf = ({ url = '' }: IncomingMessage): MockDialect =>
    options.server === 'openai' && url.includes('/responses') ? responsesDialect : DIALECTS[kind];
  const requests: ReceivedRequest[] = [];
  const seals = new Map<string, string | undefined>();
  let { script } = options;
  let answers = 0;

  function authenticate({ headers }: IncomingMessage): void {
    const own = { anthropic: headers['x-api-key'], google: headers['x-goog-api-key'] }[kind as string];
    const key = kind.startsWith('openai') ? (headers['api-key'] ?? headers.authorization?.replace('Bearer ', '')) : own;
    if (apiKey !== undefined && key !== apiKey) throw new Refusal(`Incorrect API key provided: ${String(key)}`, 401);
  }

  function accept(request: ReceivedRequest, dialect: MockDialect): Transcript {
    try {
      rules?.check(request);
      const transcript = dialect.read(request);
      checkTranscript(transcript, { maxTools, schemaProfile, seals });
      request.round = roundOf(transcript);
      request.tools = transcript.tools.map((tool) => tool.name);
      request.results = transcript.entries.flatMap((entry) => (entry.type === 'result' ? [entry.text] : []));
      return transcript;
    } catch (error) {
      request.refusal = (error as Error).message;
      throw error instanceof Refusal ? error : new Refusal(`Malformed request: ${request.refusal}`);
    }
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: path = '', headers, method } = incoming;
    const dialect = dialectOf(incoming);
    const route = path.replace(/\?.*/, '').replace(AZURE_PATH, dialect.basePath).replace(dialect.basePath, '');
    const text = await readText(incoming);
    if (method === 'GET' && route === '/models') {
      authenticate(incoming);
      return sendJson(response, 200, stringifyJson(dialect.models(models)));
    }
    if (method !== 'POST' || !dialect.route.test(route)) throw new Refusal(`Unknown path ${path}`, 404);

    const unread = { round: 0, tools: [], results: [], refusal: null, aborted: false };
    const request: ReceivedRequest = { path, headers, text, body: parseJson(text), index: requests.length, ...unread };
    requests.push(request);
    response.on('close', () => (request.aborted = !response.writableFinished));
    authenticate(incoming);
    const { model, stream } = accept(request, dialect);

    const step = typeof script === 'function' ? await script(request) : (script[request.round] ?? script.at(-1) ?? {});
    for (const [name, value] of Object.entries(step.headers ?? {})) response.setHeader(name, value);
    if (step.status) throw new Refusal(step.error ?? 'The scripted model failed.', step.status, {}, step.errorBody);
    if (step.raw) return sendStream(response, step.raw, step);

    const answer = fillIn(step, String(++answers), model);
    // A server that binds thinking checks the signatures itself, and lets a request leave them out.
    if (rules?.answered) rules.answered(request, answer);
    else if (answer.calls[0]) seals.set(answer.calls[0].id, dialect.seal(answer));
    if (!stream || step.unstreamed) {
      return step.fault ? void response.destroy() : sendJson(response, 200, dialect.whole(answer, request));
    }
    const { opening, closing } = dialect.events(answer, request);
    const broken = step.fault === 'error-event' ? [dialect.errorEvent(step.error ?? 'The scripted model failed.')] : [];
    return sendStream(response, [...opening, ...(step.fault ? broken : closing)], step);
  }

  const server = createServer((incoming, response) => {
    handle(incoming, response).catch((error: unknown) => {
      const refusal = error instanceof Refusal ? error : new Refusal(`The script threw: ${String(error)}`, 500);
      if (response.headersSent) response.destroy();
      else sendJson(response, refusal.status, stringifyJson(refusal.body ?? dialectOf(incoming).error(refusal)));
    });
  });
  server.keepAliveTimeout = 60_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${DIALECTS[kind].basePath}`,
    requests,
    setScript(next) {
      script = next;
      requests.length = 0;
    },
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function fillIn(
  { text = [], calls = [], usage, reasoning, finish, extra, commentary, refusal }: ModelStep,
  id: string,
  model: string,
): Answer {
  return {
    ...{ id, model, reasoning, finish, extra, commentary, refusal },
    chunks: typeof text === 'string' ? text.split(/(?<= )/) : text,
    calls: calls.map(({ name, arguments: given = {}, id: callId }, index) => ({
      id: callId ?? `call_${id}_${index}`,
      name,
      arguments: typeof given === 'string' ? given : stringifyJson(given),
    })),
    usage: { input: 10, output: 2, cached: 0, reasoning: 0, ...usage },
    signature: hash('sha256', `${id}:${reasoning}`, 'base64'),
  };
}

function sendJson(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(text);
}

async function sendStream(
  response: ServerResponse,
  chunks: readonly (string | Uint8Array)[],
  { beforeChunk, fault }: ModelStep,
): Promise<void> {
  if (!response.hasHeader('content-type')) response.setHeader('content-type', 'text/event-stream');
  response.flushHeaders();
  for (const [index, chunk] of chunks.entries()) {
    await beforeChunk?.(index, Buffer.from(chunk).toString());
    if (response.destroyed) return;
    await new Promise((resolve) => response.write(chunk, resolve));
  }
  if (fault === 'reset') response.destroy();
  else response.end();
}
