import { z } from 'zod';
import { isReservedMetaName } from '../snapshot';
import { expirySchema, modelNameSchema, nameSchema, titleSchema, toolPatternSchema } from './fields';
import { warningsField } from './warnings';

const fact = z.string().min(1).max(256).optional();

const metaName = z
  .string()
  .min(1)
  .max(64)
  .refine((name) => !isReservedMetaName(name), 'is a reserved name');

export const keyInputSchema = z.strictObject({
  name: titleSchema,
  tools: z.array(toolPatternSchema).max(2000).nullable().default(null),
  models: z.array(modelNameSchema).max(1000).nullable().default(null),
  attach: z
    .array(nameSchema)
    .max(100)
    .refine((labels) => new Set(labels).size === labels.length, 'must not repeat a label')
    .default([]),
  context: z
    .strictObject({
      user: fact,
      call_source: fact,
      conversation: fact,
      metadata: z.record(metaName, z.string().max(512)).optional(),
    })
    .nullish()
    .transform((context) => context ?? {}),
  require_user_token: z.boolean().default(false),
  expires_at: expirySchema,
});
export type KeyInput = z.infer<typeof keyInputSchema>;

export const keySchema = z.object({
  id: z.string(),
  name: z.string(),
  /** The key's first characters. Null for one that an earlier release made. */
  prefix: z.string().nullable(),
  tools: z.array(z.string()).nullable(),
  models: z.array(z.string()).nullable(),
  attach: z.array(z.string()),
  context: keyInputSchema.shape.context.in.unwrap().unwrap(),
  require_user_token: z.boolean(),
  expires_at: z.string().nullable(),
  created_at: z.string(),
  /** Up to a minute before its last request. */
  last_used_at: z.string().nullable(),
});
export type Key = z.infer<typeof keySchema>;

export const savedKeySchema = keySchema.extend(warningsField);

export const createdKeySchema = savedKeySchema.extend({ key: z.string() });
export type CreatedKey = z.infer<typeof createdKeySchema>;
