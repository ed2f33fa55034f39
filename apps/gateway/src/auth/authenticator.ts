import type { Principal } from '@toolgate/tool-call';
import type { Grant, Snapshots } from '../policy-link';

/** Who is asking: the holder of an authenticated key, for the user that the key fixes or the app asserts. */
export function principalOf(snapshots: Snapshots, grant: Grant, user: string | null): Principal {
  return { tenant: grant.snapshot.tenant, key: grant.key.name, user, policy: () => snapshots.current(grant) };
}
