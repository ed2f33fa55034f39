import { hash } from 'node:crypto';
import { memoize } from '@toolgate/contracts';

/** Equal for two listings of the same definitions, in any order. */
export const listingDigest = memoize((tools: readonly { fingerprint: string }[]): string =>
  hash(
    'sha256',
    tools
      .map(({ fingerprint }) => fingerprint)
      .sort()
      .join(),
  ),
);
