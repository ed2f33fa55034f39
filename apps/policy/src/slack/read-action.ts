import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { nameSchema } from '@toolgate/contracts';
import { tryParseJson } from '@toolgate/exact-json';
import { z } from 'zod';
import { isOneOf } from '../platform/access/bearer-token';

const MAX_SKEW_SECONDS = 300;

/** One Slack app has one address for all its buttons, so each says which tenant and channel it belongs to. */
export const buttonValue = (tenant: string, name: string, approvalId: string): string =>
  [tenant, name, approvalId].join('/');

const valueSchema = z
  .string()
  .transform((value) => value.split('/', 4))
  .pipe(z.tuple([nameSchema, nameSchema, nameSchema]));

const withId = z.object({ id: nameSchema });

const payloadSchema = z.object({
  type: z.literal('block_actions'),
  team: withId.nullish(),
  user: withId.extend({ team_id: nameSchema.optional() }),
  channel: withId.optional(),
  actions: z.tuple([z.object({ action_id: z.enum(['approve', 'reject', 'open']), value: valueSchema })]),
});

export interface Action {
  tenant: string;
  /** The name of the Slack channel's settings. */
  name: string;
  approvalId: string;
  button: 'approve' | 'reject' | 'open';
  user: string;
  /** The user's own workspace, which in a shared channel is not the app's. */
  team: string | undefined;
  channel: string | undefined;
}

/** What a request claims, before its signature is checked. Null unless it is the press of one of Toolgate's buttons. */
export function readAction(form: URLSearchParams): Action | null {
  const { data } = payloadSchema.safeParse(tryParseJson(form.get('payload') ?? ''));
  if (!data) return null;
  const { user, team, channel, actions } = data;
  const [tenant, name, approvalId] = actions[0].value;
  const button = actions[0].action_id;
  return { tenant, name, approvalId, button, user: user.id, team: user.team_id ?? team?.id, channel: channel?.id };
}

/** Whether Slack signed these very bytes within five minutes of now. */
export function isSigned(body: Buffer, headers: IncomingHttpHeaders, secret: string, nowMs = Date.now()): boolean {
  const { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': signature } = headers;
  if (typeof timestamp !== 'string' || typeof signature !== 'string') return false;
  const isFresh = Math.abs(Math.floor(nowMs / 1000) - Number(timestamp)) <= MAX_SKEW_SECONDS;
  const expected = createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body).digest('hex');
  return isFresh && isOneOf(signature, [`v0=${expected}`]);
}
