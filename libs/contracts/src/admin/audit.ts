import { z } from 'zod';

/** The signed head of a tenant's chain. */
export const checkpointSchema = z.strictObject({
  version: z.literal(1),
  tenant: z.string(),
  seq: z.int().nonnegative(),
  hash: z.string(),
  time: z.string(),
  kid: z.string(),
  /** Ed25519, in hex. */
  signature: z.string().regex(/^[0-9a-f]{128}$/),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** A JWK set of the keys that sign checkpoints. */
export const publicKeysSchema = z.object({
  keys: z.array(
    z.object({
      kty: z.literal('OKP'),
      crv: z.literal('Ed25519'),
      alg: z.string(),
      kid: z.string(),
      x: z.string().regex(/^[\w-]{43}$/),
    }),
  ),
});
export type PublicKeys = z.infer<typeof publicKeysSchema>;

/** An event of any type, with that type's fields. `erased`: those of its payload are gone. */
export const loggedEventSchema = z.looseObject({
  seq: z.number(),
  id: z.string(),
  type: z.enum(['call', 'outcome', 'approval', 'change', 'erasure', 'quarantine']),
  time: z.string(),
  erased: z.boolean(),
});

export const changeRecordSchema = loggedEventSchema.extend({
  policy_revision: z.number(),
  member: z.string(),
  /** Absent for a change that no member made. */
  member_id: z.string().optional(),
  action: z.string(),
  kind: z.string(),
  name: z.string(),
  /** These two are absent once erased. */
  before: z.unknown().optional(),
  after: z.unknown().optional(),
});
export type ChangeRecord = z.infer<typeof changeRecordSchema>;

export const definitionRecordSchema = z.object({ fingerprint: z.string(), definition: z.unknown() });
