import { createPrivateKey, createPublicKey, sign, verify } from 'node:crypto';
import { checkpointSchema, publicKeysSchema, type Checkpoint } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import type { z } from 'zod';

/** A checkpoint that cannot be relied on. The message says why. */
export class CheckpointError extends Error {
  override readonly name = 'CheckpointError';
}

const signedBytes = (fields: object): Buffer => Buffer.from(`toolgate-checkpoint\n${canonicalJson(fields)}`);

/** `key` is a private Ed25519 JWK with a `kid`. */
export function signCheckpoint(
  head: Pick<Checkpoint, 'tenant' | 'seq' | 'hash' | 'time'>,
  key: Record<string, string>,
): Checkpoint {
  const fields = { version: 1 as const, ...head, kid: String(key.kid) };
  const signature = sign(null, signedBytes(fields), createPrivateKey({ key, format: 'jwk' }));
  return { ...fields, signature: signature.toString('hex') };
}

/** Takes the text of both files, and returns the checkpoint only if one of those keys signed it. */
export function openCheckpoint(checkpointText: string, publicKeyText: string): Checkpoint {
  const checkpoint = readFile(checkpointSchema, checkpointText, 'checkpoint', 'audit/checkpoint');
  const { keys } = readFile(publicKeysSchema, publicKeyText, 'public key', 'audit/public-key');
  const { signature, ...fields } = checkpoint;
  const key = keys.find(({ kid }) => kid === fields.kid);
  if (!key) throw new CheckpointError('The checkpoint names a key that is not in the public key file.');
  if (!verify(null, signedBytes(fields), createPublicKey({ key, format: 'jwk' }), Buffer.from(signature, 'hex'))) {
    throw new CheckpointError('The signature of the checkpoint is wrong: it was edited, or another key signed it.');
  }
  return checkpoint;
}

function readFile<T>(schema: z.ZodType<T>, text: string, name: string, route: string): T {
  try {
    return schema.parse(JSON.parse(text.trim()));
  } catch {
    throw new CheckpointError(`The ${name} file is not the UTF-8 JSON that GET …/${route} returns.`);
  }
}
