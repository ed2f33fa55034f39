import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import {
  invalidField,
  PLAYGROUND_SENDER,
  playgroundAnswerSchema,
  ToolgateError,
  type KeyPolicy,
  type Member,
  type PlaygroundAnswer,
  type PlaygroundInput,
} from '@toolgate/contracts';
import { Egress, EgressError } from '@toolgate/egress';
import { z } from 'zod';
import { hashToken } from '../platform/access/bearer-token';
import { FIRST_ADMIN } from '../platform/access/member-view';
import { Database } from '../platform/database/database';
import { GatewayAddress } from '../platform/gateway-address';

const TIMEOUT_MS = 600_000;
const MAX_ANSWER_BYTES = 8 * 2 ** 20;

type KeySettings = Pick<KeyPolicy, 'attach' | 'context'>;

const answerSchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }),
  z.object({
    choices: z.array(z.object({ message: z.object({ content: z.string().nullish() }) })),
    toolgate: playgroundAnswerSchema
      .pick({ status: true, approvals: true, questions: true, warnings: true })
      .optional(),
  }),
]);

/**
 * Sends one chat completion, and any answer that it waits for, to the gateway for the console, whose pages may talk to no other origin. A member chooses
 * no address, path or header name, and gains nothing that the key does not give.
 */
@Injectable()
export class Playground implements OnApplicationShutdown {
  /** Its own, since traffic between the planes never goes through the outbound proxy. */
  private readonly egress = new Egress();

  constructor(
    private readonly database: Database,
    private readonly gateway: GatewayAddress,
  ) {}

  onApplicationShutdown(): Promise<void> {
    return this.egress.close();
  }

  async send(tenant: string, member: Member, input: PlaygroundInput, signal: AbortSignal): Promise<PlaygroundAnswer> {
    const key = await this.database.key.findFirst({ where: { tenant, hash: hashToken(input.key) } });
    if (!key) throw invalidField('key', `is not a key of the tenant '${tenant}'`);
    const metadata = senderMetadata(member, key.settings as KeySettings, input);
    if (input.answer) {
      const { id, ...given } = input.answer;
      const { status, text } = await this.post(`questions/${id}/answer`, input, given, signal);
      // A question that has ended meanwhile leaves a run that can still be resumed.
      if (status !== 200 && status !== 409) throw this.failure(status, readAnswer(text));
    }
    const { status, runId, text } = await this.post('chat/completions', input, chatBody(input, metadata), signal);
    const answer = readAnswer(text);
    if (!answer || 'error' in answer) throw this.failure(status, answer);
    const summary = answer.toolgate ?? { status: 'completed', approvals: [], warnings: [] };
    return { run_id: runId, text: answer.choices[0]?.message.content ?? null, ...summary };
  }

  private async post(
    path: string,
    { key, conversation, run_id }: PlaygroundInput,
    body: object,
    signal: AbortSignal,
  ): Promise<{ status: number; runId: string; text: string }> {
    const sending = this.egress.request(
      { entries: [new URL(this.gateway.url).host], setting: 'egress' },
      {
        url: `${this.gateway.url}/v1/${path}`,
        method: 'POST',
        headers: {
          authorization: `Bearer ${key}`,
          'content-type': 'application/json',
          'x-toolgate-call-source': 'playground',
          'x-toolgate-elicitation': 'form, url',
          ...(conversation && { 'x-toolgate-conversation': conversation }),
          ...(run_id && { 'x-toolgate-run': run_id }),
        },
        body: JSON.stringify(body),
        signal,
        timeoutMs: TIMEOUT_MS,
        maxBytes: MAX_ANSWER_BYTES,
      },
    );
    try {
      const response = await sending;
      return {
        status: response.status,
        runId: String(response.headers['x-toolgate-run']),
        text: await response.text(),
      };
    } catch (cause) {
      throw cause instanceof EgressError ? this.noGateway(cause.message) : cause;
    }
  }

  private failure(status: number, answer: ReturnType<typeof readAnswer>): ToolgateError {
    return answer && 'error' in answer
      ? new ToolgateError('gateway_failed', `The gateway answered ${status}: ${answer.error.message}`)
      : this.noGateway(`HTTP ${status}, and not a chat completion`);
  }

  private noGateway(reason: string): ToolgateError {
    const advice = 'Check that it runs, and that TOOLGATE_GATEWAY_URL names it.';
    return new ToolgateError(
      'gateway_failed',
      `No answer from a gateway at ${this.gateway.url} (${reason}). ${advice}`,
    );
  }
}

/**
 * Names the member on each call, so that they cannot approve it. The admin token is no person, and is all that a first
 * start has. A request with no source makes no call, and its metadata would be relayed to the provider.
 */
function senderMetadata({ id, name }: Member, key: KeySettings, { sources }: PlaygroundInput): object | undefined {
  const fixed = Object.values(PLAYGROUND_SENDER).find((field) => key.context.metadata?.[field] !== undefined);
  if (fixed) throw invalidField('key', `fixes the metadata '${fixed}', in which the playground names you`);
  if (id === FIRST_ADMIN.id || sources.length + key.attach.length === 0) return undefined;
  return { [PLAYGROUND_SENDER.name]: name, [PLAYGROUND_SENDER.id]: id };
}

function chatBody({ model, prompt, sources, user }: PlaygroundInput, metadata: object | undefined): object {
  const tools = sources.length > 0 ? sources.map((server_label) => ({ type: 'mcp', server_label })) : undefined;
  return { model, messages: [{ role: 'user', content: prompt }], tools, user, metadata };
}

function readAnswer(text: string): z.infer<typeof answerSchema> | null {
  try {
    return answerSchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
