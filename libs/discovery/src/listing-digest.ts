import { hash } from 'node:crypto';
import { remember } from '@toolgate/contracts';

/** Equal for two listings of the same definitions, in any order. */
export const listingDigest = remember((tools: readonly { fingerprint: string }[]): string =>
  hash(
    'sha256',
    tools
      .map(({ fingerprint }) => fingerprint)
      .sort()
      .join(),
  ),
);
