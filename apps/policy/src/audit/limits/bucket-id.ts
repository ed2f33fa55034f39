import type { Charge } from '@toolgate/contracts';
import type { KeyedHash } from '../../platform/secrets/keyed-hash';

/** A bucket as it is stored, in the form of a UUID. A copy of the database does not tell whose total it is. */
export async function bucketId(keyedHash: KeyedHash, tenant: string, { bucket }: Charge): Promise<string> {
  const digest = await keyedHash.of(`limit ${tenant} ${bucket}`);
  return Buffer.from(digest, 'base64url').toString('hex', 0, 16);
}
