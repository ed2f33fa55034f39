import { createHmac } from 'node:crypto';
import { ACCESS_TOKEN_PREFIX } from '@toolgate/contracts';
import { isOneOf } from '../../platform/access/bearer-token';

const PREFIXES = { code: 'tgo_', access: ACCESS_TOKEN_PREFIX, refresh: 'tgr_' } as const;
export type TokenKind = keyof typeof PREFIXES;

/**
 * A code or token is `PREFIX_SIGN-IN_GENERATION_EXPIRY_SIGNATURE`, signed with its sign-in's own key. So a refresh token
 * of any age is recognised when it comes again, with nothing stored for it. It has no dots, which would suggest a JWT.
 */
export interface TokenParts {
  kind: TokenKind;
  signIn: string;
  generation: number;
  /** Milliseconds since the epoch. 0 leaves it to the sign-in's own expiry. */
  expiresAt: number;
}

export function signToken({ kind, signIn, generation, expiresAt }: TokenParts, key: string): string {
  const signed = `${PREFIXES[kind]}${signIn}_${generation}_${expiresAt}`;
  return `${signed}_${createHmac('sha256', key).update(signed).digest('base64url')}`;
}

/** What a token claims to be. */
export function splitToken(token: string): TokenParts | undefined {
  const [, prefix, signIn, generation, expiry] =
    /^(tg._)(sin_[^\W_]{22})_(\d{1,9})_(\d{1,15})_[\w-]{43}$/.exec(token) ?? [];
  const kind = (Object.keys(PREFIXES) as TokenKind[]).find((name) => PREFIXES[name] === prefix);
  return kind && signIn ? { kind, signIn, generation: Number(generation), expiresAt: Number(expiry) } : undefined;
}

export function isSigned(token: string, parts: TokenParts, key: string): boolean {
  return isOneOf(token, [signToken(parts, key)]);
}
