import { createHash } from 'node:crypto';
import { emitCanonicalJson } from '@toolgate/exact-json';

/** In characters. One character beyond Latin-1 makes all the text that it is joined to slower to encode. */
const HASHED_AT_ONCE = 1024;

/** The SHA-256 of the value's canonical JSON, in hex. The whole text, which may be a long history, is never made. */
export function requestDigest(value: unknown): string {
  const hash = createHash('sha256');
  let pending = '';
  emitCanonicalJson(value, (piece) => {
    pending += piece;
    if (pending.length < HASHED_AT_ONCE) return;
    hash.update(pending);
    pending = '';
  });
  return hash.update(pending).digest('hex');
}
