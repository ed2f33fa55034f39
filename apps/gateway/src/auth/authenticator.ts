import type { Policy, Principal } from '@toolgate/tool-call';
import type { Snapshots } from '../policy-link';

/** Who is asking: the holder of an authenticated key, for the user that the key fixes or the app asserts. */
export function principalOf(snapshots: Snapshots, policy: Policy, user: string | null): Principal {
  return { tenant: policy.snapshot.tenant, key: policy.key.name, user, policy: () => snapshots.current(policy) };
}
