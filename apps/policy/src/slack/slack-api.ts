import { Injectable } from '@nestjs/common';
import { Egress, EgressError, retryAfterSeconds } from '@toolgate/egress';
import { tryParseJson } from '@toolgate/exact-json';
import { z } from 'zod';
import { ResourceSupport } from '../changes/resources/resource-support';
import type { SlackConfig } from './slack-channels';

/** Two requests in a row fit in a delivery's lease. */
const TIMEOUT_MS = 7000;
const MAX_ANSWER_BYTES = 2 ** 20;

const word = z.string().regex(/^[\w.-]{1,100}$/);
const answerSchema = z.object({
  ok: z.boolean(),
  error: word.optional(),
  channel: word.optional(),
  ts: word.optional(),
});

/** `problem` is null after a success. `error` is Slack's own code, and `retryAfter` is in seconds. */
export type SlackAnswer = { problem: string | null; retryAfter?: number } & Omit<z.infer<typeof answerSchema>, 'ok'>;

export interface SlackTarget {
  tenant: string;
  config: SlackConfig;
  signal?: AbortSignal;
}

/** Calls Slack's Web API through the tenant's `egress`. Slack's own client would bring its own HTTP and retries. */
@Injectable()
export class SlackApi {
  constructor(
    private readonly support: ResourceSupport,
    private readonly egress: Egress,
  ) {}

  async call({ tenant, config, signal }: SlackTarget, method: `chat.${string}`, body: object): Promise<SlackAnswer> {
    try {
      const response = await this.egress.request(
        { entries: await this.support.egressOf(tenant), setting: 'egress' },
        {
          url: `${config.api_url.replace(/\/$/, '')}/${method}`,
          method: 'POST',
          headers: { authorization: `Bearer ${config.bot_token}`, 'content-type': 'application/json; charset=utf-8' },
          body: JSON.stringify(body),
          signal,
          timeoutMs: TIMEOUT_MS,
          maxBytes: MAX_ANSWER_BYTES,
        },
      );
      const { data: answer } = answerSchema.safeParse(tryParseJson(await response.text()));
      if (answer?.ok) return { ...answer, problem: null };
      const problem = `Slack answered ${answer?.error ?? `HTTP ${response.status}, and not as its API does`}.`;
      return { problem, error: answer?.error, retryAfter: retryAfterSeconds(response) };
    } catch (error) {
      if (error instanceof EgressError) return { problem: error.message };
      throw error;
    }
  }
}
