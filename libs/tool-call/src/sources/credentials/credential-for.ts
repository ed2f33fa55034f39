import { issuerScope, memoize, ToolgateError, type SourcePolicy, type Voucher } from '@toolgate/contracts';
import type { Policy } from '../../context/principal';
import type { ToolRuntime } from '../../context/tool-runtime';
import { ConnectedTokens } from './connected-tokens';
import type { Credential } from './credential';
import { ExchangedTokens } from './exchanged-tokens';
import { TokenCache } from './token-cache';

type Runtime = Pick<ToolRuntime, 'credentials'>;

const shared = new WeakMap<SourcePolicy, Credential>();
const connected = memoize((credentials: Runtime['credentials']) => new ConnectedTokens(credentials));
const exchanged = memoize((credentials: Runtime['credentials']) => new ExchangedTokens(credentials));

/** A verified user is the same under every key. One whom an app asserts belongs to that app alone. */
export function voucherOf({ key, identity }: Policy): Voucher {
  return identity ? { issuer: identity.issuer.name, scope: issuerScope(identity.issuer) } : { key: key.name };
}

/**
 * The only source of the tokens that a gateway sends, for a source with `oauth`. A user's own credential is fetched
 * first, so this rejects with `NotConnected` or another 424 if the principal has none.
 */
export async function credentialFor(
  { credentials }: Runtime,
  source: SourcePolicy,
  { policy, user }: { policy: Policy; user: string | null },
): Promise<Credential> {
  const { tenant, revision } = policy.snapshot;
  const { label } = source;
  const address = { tenant, label, url: source.url ?? undefined };
  switch (source.user_credential) {
    case 'connection':
      if (user === null) throw needs(`Source '${label}' takes each user's own account, and the request names no user`);
      return connected(credentials).credential(address, { voucher: voucherOf(policy), user }, revision);
    case 'exchange':
      if (!policy.identity) {
        throw needs(`Source '${label}' needs a verified user. Send the user's token in 'x-toolgate-user-token'`);
      }
      return exchanged(credentials).credential(address, source.generation, policy.identity);
    case undefined: {
      const known = shared.get(source);
      if (known) return known;
      const cache = new TokenCache((rejected) => credentials.accessToken({ ...address, rejected }));
      const credential: Credential = { token: async (rejected) => (await cache.get(rejected)).token };
      shared.set(source, credential);
      return credential;
    }
  }
}

const needs = (problem: string): ToolgateError => new ToolgateError('oauth_required', problem);
