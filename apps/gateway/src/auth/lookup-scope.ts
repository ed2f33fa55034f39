import type { RunScope } from '@toolgate/contracts';
import type { Policy } from '@toolgate/tool-call';

/** With no `user`, a lookup covers all users of the key. */
export type LookupScope = Omit<RunScope, 'user'> & { user: string | undefined };

/**
 * Where a key may look for a run or a stored response by its id. A key that fixes its user sees only that user's, and
 * `askedUser` is not called. Any other key may name a user or leave it out, as the official clients do.
 */
export function lookupScope({ snapshot, key }: Policy, askedUser: () => string | undefined): LookupScope {
  return { tenant: snapshot.tenant, key: key.name, user: key.context.user ?? askedUser() };
}
