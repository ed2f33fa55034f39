import { z } from 'zod';
import { jsonObjectIn, seconds, text, words } from './answer-fields';
import { oauthProblem } from './oauth-failure';
import type { Tokens } from './oauth-grant';

export interface Issued {
  tokens: Tokens;
  /** Whether the answer has a field that only Entra sends, which tells it behind a custom domain or a proxy. */
  isFromEntra: boolean;
}

export interface Refusal {
  status: number;
  code: string;
  /** The server's own words. Never shown, since they may echo a secret. */
  description: string;
}

const MAX_RENEW_AHEAD_MS = 60_000;
const MAX_LIFETIME_SECONDS = 10 * 365 * 86_400;

/** GitHub's, Slack's and Salesforce's own words for the registered codes. */
const VENDOR_CODES: [RegExp, string][] = [
  [/^((bad|invalid)_refresh_token|bad_verification_code|invalid_code|token_(revoked|expired))$/, 'invalid_grant'],
  [/^(incorrect_client_credentials|invalid_client_(id|credentials)|bad_client_secret)$/, 'invalid_client'],
  [/^invalid_resource$/, 'invalid_target'],
];

const tokenFields = z.object({
  access_token: text,
  token_type: text,
  refresh_token: text,
  scope: words,
  expires_in: seconds,
  /** In seconds since the epoch. */
  expires_at: seconds,
  expires_on: seconds,
});

const answerSchema = tokenFields.extend({
  ext_expires_in: seconds,
  /** Where Slack puts a user's token. */
  authed_user: tokenFields.optional().catch(undefined),
  error: z.union([z.object({ code: text, type: text, message: text }), text]),
  error_description: text,
  message: text,
});

/** A token endpoint's answer, in JSON or as a form. An error counts as one under any status. */
export function readTokenAnswer(status: number, body: string): Issued | Refusal {
  const answer = answerSchema.parse(jsonObjectIn(body) ?? Object.fromEntries(new URLSearchParams(body.trim())));
  const issued = answer.access_token ? answer : answer.authed_user;
  if (status < 300 && issued?.access_token) {
    return { tokens: toTokens(issued.access_token, issued), isFromEntra: answer.ext_expires_in !== undefined };
  }
  const error = typeof answer.error === 'object' ? answer.error : { code: answer.error };
  const given = (error.code ?? error.type)?.toLowerCase();
  if (status < 300 && !given) throw oauthProblem('the authorization server gave a malformed answer, with no token');
  const code = VENDOR_CODES.find(([pattern]) => pattern.test(given ?? ''))?.[1] ?? given;
  return {
    status,
    // An outage must not end a grant, whatever code comes with it.
    code: status >= 500 || status === 429 ? 'server_error' : (code ?? 'server_error'),
    description: answer.error_description ?? error.message ?? answer.message ?? '',
  };
}

function toTokens(token: string, issued: z.infer<typeof tokenFields>): Tokens {
  const access = token.replace(/^Bearer +/i, '');
  if (!/^[\x21-\x7e]+$/.test(access)) {
    throw oauthProblem('the authorization server issued a token that cannot go in a header');
  }
  // Any other type is taken for a bearer token: Slack, for one, writes `user` or `bot`.
  if (/^(dpop|mac|pop)$/i.test(issued.token_type ?? '')) {
    throw oauthProblem('the authorization server issued a token that needs proof of a key, and not a bearer token');
  }
  const now = Date.now();
  // A token with 0 or -1 does not expire. One whose end is past by this clock is used until the source refuses it.
  const left = issued.expires_in ?? (issued.expires_at ?? issued.expires_on ?? 0) - now / 1000;
  const lifetime = left > 0 ? Math.round(Math.min(left, MAX_LIFETIME_SECONDS) * 1000) : null;
  return {
    access,
    refresh: issued.refresh_token,
    scope: issued.scope?.join(' '),
    expiresAt: lifetime === null ? null : now + lifetime,
    renewAt: lifetime === null ? null : now + lifetime - Math.min(MAX_RENEW_AHEAD_MS, lifetime / 4),
  };
}
