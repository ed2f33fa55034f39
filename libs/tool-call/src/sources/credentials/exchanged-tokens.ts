import { hash } from 'node:crypto';
import { issuerScope, memoize, ToolgateError, type Credentials } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import { LRUCache } from 'lru-cache';
import type { Identity } from '../../context/principal';
import { MAX_USER_TOKENS, type Credential, type SourceAddress } from './credential';
import { TokenCache } from './token-cache';

/** The claims that say which client a token was given to, and for what. */
const DELEGATION_CLAIMS = ['aud', 'azp', 'client_id', 'appid', 'cid', 'act', 'scope', 'scp'];

/** The same for a user's successive tokens, unless one might be exchanged for more than another. */
const holderOf = memoize(({ issuer, user, claims, tokenType }: Identity): string => {
  const delegation = DELEGATION_CLAIMS.map((name) => claims[name] ?? null);
  return hash('sha256', canonicalJson([issuerScope(issuer), user, tokenType, delegation]), 'base64url');
});

interface Entry {
  /** With the user's latest token, for the next exchange. */
  identity: Identity;
  /** When the token that was last exchanged expires. What it gained serves no request that comes after that. */
  vouchedUntil: number;
  readonly cache: TokenCache<Awaited<ReturnType<Credentials['exchangeToken']>>>;
}

/** The tokens that users' own were exchanged for. They are kept only here. */
export class ExchangedTokens {
  private readonly known = new LRUCache<string, Entry>({ max: MAX_USER_TOKENS });

  constructor(private readonly credentials: Pick<Credentials, 'exchangeToken'>) {}

  /** Exchanges before it resolves, so that a user who is refused is not shown a cached tool list. */
  async credential(source: SourceAddress, generation: number, identity: Identity): Promise<Credential> {
    const holder = holderOf(identity);
    const key = JSON.stringify([source, generation, holder]);
    const isLive = Date.now() < identity.expiresAt && identity.token() !== null;
    let entry = this.known.get(key);
    if (!entry || (isLive && entry.vouchedUntil <= Date.now())) {
      this.known.set(key, (entry = this.newEntry(source, identity)));
    } else if (isLive) entry.identity = identity;
    await entry.cache.get(null);
    return { holder, token: this.supply(key, source.label) };
  }

  private supply(key: string, label: string): Credential['token'] {
    return async (rejected) => {
      const entry = this.known.get(key);
      if (!entry) throw new ToolgateError('oauth_failed', `The user's token for '${label}' was dropped. Try again`);
      return (await entry.cache.get(rejected)).token;
    };
  }

  private newEntry(source: SourceAddress, identity: Identity): Entry {
    const entry: Entry = {
      identity,
      vouchedUntil: identity.expiresAt,
      cache: new TokenCache(async () => {
        const { issuer, tokenType: type, expiresAt } = entry.identity;
        const token = entry.identity.token();
        if (token === null) {
          const problem = `Source '${source.label}' needs a token from the user's sign-in, which has run out`;
          throw new ToolgateError('oauth_required', `${problem}. Have the user sign in again`);
        }
        const subject = { issuer: issuer.name, token, type };
        const issued = await this.credentials.exchangeToken({ ...source, subject });
        entry.vouchedUntil = expiresAt;
        return issued;
      }),
    };
    return entry;
  }
}
