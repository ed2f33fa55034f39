import { readUser } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import { IdentityProviderError } from '../../platform/identity/identity-provider-error';
import type { IdentityProviders } from '../../platform/identity/identity-providers';
import type { IssuerClient } from '../../user-sign-in/issuer-clients';
import type { Presented, Vouched } from './sign-in-store';

/**
 * What the issuer says of a sign-in's user now, so that a removal or a change of groups there reaches Toolgate. Null if
 * it no longer vouches for them. Rejects if it gives no verdict.
 */
export async function askIssuerAgain(
  providers: IdentityProviders,
  { client, policy }: IssuerClient,
  { row, secrets: { claims: before, idToken, refreshToken } }: Presented,
): Promise<Vouched | null> {
  const asBefore = { claims: before, idToken, refreshToken: null };
  if (refreshToken === null) return asBefore;
  try {
    const answer = await providers.refresh(client, refreshToken, [policy.user_claim, policy.groups_claim]);
    if (!answer) return asBefore;
    const claims = answer.claims as JsonObject;
    const now = readUser(policy, claims);
    if ('problem' in now || now.user !== row.user || claims.sub !== before.sub) return null;
    return {
      claims,
      idToken: answer.tokens.id_token ?? null,
      refreshToken: answer.tokens.refresh_token ?? refreshToken,
    };
  } catch (error) {
    const code = error instanceof IdentityProviderError && !error.unavailable ? error.oauthCode : null;
    // `invalid_client` is an operator's to mend, and need not cost every user a sign-in.
    if (code !== null && code !== 'invalid_client') return null;
    throw error;
  }
}
