import { readUser, ToolgateError, type ClaimedUser, type IssuerPolicy } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import type { IssuedTokens, SignedIn } from '../platform/identity/identity-providers';
import type { IssuerClient } from './issuer-clients';

export interface SignedInUser extends ClaimedUser, Pick<IssuerClient, 'tenant' | 'binding'> {
  issuer: IssuerPolicy;
  claims: JsonObject;
  tokens: IssuedTokens;
}

/** Reads an ID token as the gateway reads a JWT, so that both name the same user. */
export function signedInUser({ tenant, policy, binding }: IssuerClient, signedIn: SignedIn): SignedInUser {
  const claims = signedIn.claims as JsonObject;
  const user = readUser(policy, claims);
  if ('problem' in user) throw new ToolgateError('forbidden', `The identity provider's token ${user.problem}.`);
  return { tenant, issuer: policy, binding, ...user, claims, tokens: signedIn.tokens };
}
