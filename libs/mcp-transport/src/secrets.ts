import { unescape } from 'node:querystring';
import { redactSecrets, urlSecrets, valueSecrets } from '@toolgate/contracts';
import type { HttpTarget, Target } from './target';

const MAX_LEARNED = 8;
const MAX_QUOTED_LENGTH = 500;

/** The credentials that a server is given and might echo. Targets with the same `targetKey` share one instance. */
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
    return redactSecrets(text, this.all);
  }

  /** A server's own words, made fit for a message. */
  quote(text: string, maxLength = MAX_QUOTED_LENGTH): string {
    const masked = this.mask(text);
    const cut = masked.slice(0, maxLength).replace(/[\p{Cc}\p{Surrogate}]/gu, ' ');
    return masked.length > maxLength ? `${cut}…` : cut;
  }
}

const byTarget = new WeakMap<Target, Secrets>();

/** The secrets in its headers and URL; once it is opened or recognised, also its tokens or those in its environment. */
export function secretsOf(target: Target): readonly string[] {
  let secrets = byTarget.get(target);
  if (!secrets) byTarget.set(target, (secrets = new Secrets(target.kind === 'http' ? httpSecrets(target) : [])));
  return secrets.all;
}

export function shareSecrets(target: Target, secrets: Secrets): void {
  byTarget.set(target, secrets);
}

export function httpSecrets({ url: address, headers, mask }: HttpTarget): string[] {
  const url = URL.parse(address);
  const found = Object.entries(headers).flatMap(([name, value]) => valueSecrets(name, value, mask));
  if (url?.username || url?.password) {
    found.push(Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString('base64'));
  }
  return [...new Set([...found, ...(url ? urlSecrets(url, mask) : [])])];
}
