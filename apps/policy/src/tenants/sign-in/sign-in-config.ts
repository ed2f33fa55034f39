import type { SignInSettings } from '@toolgate/contracts';
import type { OidcClient } from '../../platform/identity/identity-providers';

export interface SignInConfig extends SignInSettings {
  client_secret: string | null;
}

export const CALLBACK_PATH = '/auth/v1/callback';

/** Sign-in belongs to no tenant. Only an admin names its issuer, which is therefore permitted wherever it is. */
export function clientOf({ issuer, client_id, client_secret, egress }: SignInConfig): OidcClient {
  const { hostname, port, protocol } = new URL(issuer);
  const own = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  const allow = { entries: [own, ...egress], setting: 'egress', owner: 'sign-in' } as const;
  return { issuer, clientId: client_id, clientSecret: client_secret, allow };
}

/** Equal for two settings under which a person has the same id and groups. A session or attempt lasts only that long. */
export function identityTerms({ issuer, client_id, groups_claim, scope }: SignInSettings): string {
  return JSON.stringify([issuer, client_id, groups_claim, scope]);
}
