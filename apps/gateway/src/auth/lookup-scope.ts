import { issuerScope, type RunScope } from '@toolgate/contracts';
import type { Policy } from '@toolgate/tool-call';

/** With no `user`, a lookup covers all users of the key. */
export type LookupScope = Omit<RunScope, 'user'> & { user: string | undefined };

/**
 * Where a key may look for a run or a stored response by its id. A verified user, or one that the key fixes, sees only
 * their own, and `askedUser` is not called. Any other key may name an asserted user or leave the user out, as the
 * official clients do.
 */
export function lookupScope({ snapshot, key, identity }: Policy, askedUser: () => string | undefined): LookupScope {
  const app = { tenant: snapshot.tenant, key: key.name };
  if (identity) return { ...app, user: identity.user, issuer: issuerScope(identity.issuer) };
  return { ...app, user: key.context.user ?? askedUser() };
}
