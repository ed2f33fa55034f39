import { unescape } from 'node:querystring';
import type { HttpTarget, Target } from './target';

const MAX_LEARNED = 8;
/** Shorter values, such as the `1` of `?v=1`, would mask ordinary text. */
const MIN_MASKED_LENGTH = 4;
const MAX_QUOTED_LENGTH = 500;

/** What a server is given that it might echo. Every target with one key shares one of these. */
export class Secrets {
  /** A new array whenever it changes. */
  all: readonly string[];
  private learned: string[] = [];

  constructor(private readonly fixed: readonly string[]) {
    this.all = fixed;
  }

  /** Adds an access token. Only the latest few are kept. */
  learn(token: string): void {
    if (this.learned.includes(token)) return;
    this.learned = [token, ...this.learned].slice(0, MAX_LEARNED);
    this.all = [...this.fixed, ...this.learned];
  }

  mask(text: string): string {
    return this.all
      .filter((secret) => secret.length >= MIN_MASKED_LENGTH)
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
      .sort((a, b) => b.length - a.length)
      .reduce((masked, secret) => masked.replaceAll(secret, '[redacted]'), text);
  }

  /** A server's own words, made fit for a message. */
  quote(text: string, maxLength = MAX_QUOTED_LENGTH): string {
    const masked = this.mask(text);
    const cut = masked.slice(0, maxLength).replace(/[\p{Cc}\p{Surrogate}]/gu, ' ');
    return masked.length > maxLength ? `${cut}…` : cut;
  }
}

const byTarget = new WeakMap<Target, Secrets>();

/** Header values, URL query values and user-info; once it is opened or recognised, also its tokens or environment. */
export function secretsOf(target: Target): readonly string[] {
  let secrets = byTarget.get(target);
  if (!secrets) byTarget.set(target, (secrets = new Secrets(target.kind === 'http' ? httpSecrets(target) : [])));
  return secrets.all;
}

export function shareSecrets(target: Target, secrets: Secrets): void {
  byTarget.set(target, secrets);
}

export function httpSecrets(target: HttpTarget): string[] {
  const { search, username, password } = URL.parse(target.url) ?? { search: '', username: '', password: '' };
  const inQuery = search.slice(1).split('&').map(afterEquals);
  const userInfo = username || password ? `${unescape(username)}:${unescape(password)}` : '';
  const found = [
    ...Object.values(target.headers).flatMap((value) => [value, value.replace(/^(bearer|basic|token) +/i, '')]),
    ...[...inQuery, username, password].flatMap((value) => [
      value,
      unescape(value),
      unescape(value.replaceAll('+', ' ')),
    ]),
    Buffer.from(userInfo).toString('base64'),
  ];
  return [...new Set(found)].filter(Boolean);
}

function afterEquals(pair: string): string {
  return pair.slice(pair.indexOf('=') + 1);
}
