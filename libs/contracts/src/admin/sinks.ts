import { z } from 'zod';
import { httpUrlSchema } from './fields';
import { sourceInputSchema } from './sources';

const credential = z
  .string()
  .trim()
  .regex(/^[\x21-\x7e]{1,1024}$/, 'must be 1 to 1024 ASCII characters, with no spaces');

export const sinkInputSchema = z.strictObject({
  kind: z.enum(['http', 'otlp', 's3']),
  /** For `s3`, the bucket's address and any prefix. */
  url: httpUrlSchema,
  headers: sourceInputSchema.shape.headers,
  format: z.enum(['jsonl', 'ocsf']).default('jsonl'),
  /** Delivery begins with the next event after this one, and begins again when this or the destination changes. */
  after: z.int().nonnegative().default(0),
  /** The pause after a batch that left nothing waiting. */
  interval_seconds: z.number().min(0).max(3600).default(0),
  /** These three are for `s3`. Null: the region in the URL's host, or else us-east-1. */
  region: z
    .string()
    .trim()
    .regex(/^[\w-]{1,64}$/, 'must be a region, such as eu-west-1')
    .nullable()
    .default(null),
  access_key_id: credential.nullable().default(null),
  secret_access_key: credential.nullish(),
});
export type SinkInput = z.infer<typeof sinkInputSchema>;

export const sinkSchema = sinkInputSchema.extend({
  name: z.string(),
  url: z.string(),
  headers: z.record(z.string(), z.string()),
  secret_access_key: z.string().nullable(),
});
export type Sink = z.infer<typeof sinkSchema>;

export const sinkStatusSchema = z.object({
  /** The last event that the receiver acknowledged, and when it did. */
  delivered_seq: z.number(),
  delivered_at: z.string().nullable(),
  /** How many events wait, and for how long the oldest of them has been stored. */
  lag_events: z.number(),
  lag_seconds: z.number(),
  /** Attempts that failed in a row. `last_error` stays after the sink recovers. */
  failures: z.number(),
  last_error: z.object({ time: z.string(), message: z.string() }).nullable(),
});
export type SinkStatus = z.infer<typeof sinkStatusSchema>;
