import { z } from 'zod';
import { httpUrlSchema } from './fields';

/** Where a Slack app sends the presses of its buttons, on the policy app. */
export const SLACK_ACTIONS_PATH = '/slack/v1/actions';

const MAX_USERS = 1000;

const slackId = (first: string, what: string): z.ZodString =>
  z
    .string()
    .trim()
    .regex(new RegExp(`^[${first}][A-Z\\d]{1,31}$`), `must be ${what} ID in Slack, such as ${first[0]}0123ABCD`);

const secret = z
  .string()
  .trim()
  .regex(/^[\x21-\x7e]{1,1024}$/, 'must be 1 to 1024 ASCII characters, with no spaces')
  .optional();

const memberId = z
  .string()
  .trim()
  .regex(/^(admin|(mem|sso)_\w{1,64})$/, "must be a member's id, which begins with mem_ or sso_");

export const slackChannelInputSchema = z.strictObject({
  team_id: slackId('T', "the workspace's"),
  channel_id: slackId('CG', "the channel's"),
  /** Required for a new channel, and again with a new `api_url`. */
  bot_token: secret,
  /** Required for a new channel. */
  signing_secret: secret,
  /** The member that each Slack user votes as. */
  users: z
    .record(slackId('UW', "a user's"), memberId)
    .refine((users) => Object.keys(users).length <= MAX_USERS, `must hold at most ${MAX_USERS} users`)
    .default({}),
  /** Only calls that need an approver from one of these are posted. Null: every held call. */
  groups: z.array(z.string().trim().min(1, 'must not be empty').max(1000)).max(1000).nullable().default(null),
  api_url: httpUrlSchema
    .regex(/^[^?@]*$/, 'must have no query, user name or password')
    .default('https://slack.com/api'),
});
export type SlackChannelInput = z.infer<typeof slackChannelInputSchema>;

export const slackChannelSchema = slackChannelInputSchema.extend({
  name: z.string(),
  bot_token: z.string(),
  signing_secret: z.string(),
});
export type SlackChannel = z.infer<typeof slackChannelSchema>;
