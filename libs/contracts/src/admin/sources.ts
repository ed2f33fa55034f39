import { z } from 'zod';
import { metaStyleSchema, sessionScopeSchema, transportSchema } from '../snapshot';
import { httpUrlSchema } from './fields';
import { sourceOAuthSchema, sourceOAuthViewSchema } from './oauth';

const toolNames = z.array(z.string().min(1).max(256)).max(5000);

/** bcrypt reads no further. */
const HOOK_KEY_BYTES = 72;

export const sourceInputSchema = z.strictObject({
  url: httpUrlSchema.nullable().default(null),
  command: z
    .string()
    .regex(/^[\w.-]{1,64}$/, "must be a name in the gateway's TOOLGATE_COMMANDS_FILE, not a command line")
    .nullable()
    .default(null),
  description: z.string().max(4000).nullable().default(null),
  headers: z
    .record(z.string().max(256), z.string().trim().max(8192))
    .refine((headers) => Object.keys(headers).length <= 64, 'must hold at most 64 headers')
    .nullish(),
  oauth: sourceOAuthSchema.nullish(),
  allowed_tools: toolNames.nullable().default(null),
  denied_tools: toolNames.default([]),
  retry_safe_tools: toolNames.default([]),
  transport: transportSchema.default('auto'),
  sse_message_path: z
    .string()
    .max(1024)
    .regex(/^\/(?!\/)[^\s?#\\]*$/, 'must be a path that starts with one /, with no query')
    .nullable()
    .default(null),
  session: sessionScopeSchema.default('run'),
  discovery_ttl_seconds: z.number().min(0).max(31_536_000).nullable().default(null),
  pin: z.boolean().default(false),
  untrusted: z.boolean().default(false),
  redact: z.array(z.string().min(1).max(1000)).max(100).default([]),
  sign_context: z.boolean().default(false),
  meta_style: metaStyleSchema.default('toolgate'),
  hook_key: z
    .string()
    .min(1)
    .refine(
      (key) => new TextEncoder().encode(key).length <= HOOK_KEY_BYTES,
      'must be at most 72 bytes, as bcrypt reads',
    )
    .nullish(),
});
export type SourceInput = z.infer<typeof sourceInputSchema>;

export const sourceSchema = sourceInputSchema.extend({
  label: z.string(),
  url: z.string().nullable(),
  headers: z.record(z.string(), z.string()),
  oauth: sourceOAuthViewSchema.nullable(),
  hook_key: z.string().nullable(),
});
export type Source = z.infer<typeof sourceSchema>;

const sourceToolSchema = z.object({
  name: z.string(),
  description: z.string(),
  fingerprint: z.string(),
  definition: z.unknown(),
  /** To a key with no `tools` patterns. */
  visible: z.boolean(),
  /** `not_allowed`, `denied_tool`, `unpinned` or `rule`; null when visible. */
  reason: z.string().nullable(),
  rule: z.string().nullable(),
  message: z.string().nullable(),
  /** Null unless the source is pinned. */
  pin: z.enum(['accepted', 'changed', 'new']).nullable(),
  /** Of a changed tool, what was accepted. */
  previous: z.object({ fingerprint: z.string(), definition: z.unknown() }).nullable(),
});
export type SourceTool = z.infer<typeof sourceToolSchema>;

export const sourceToolsSchema = z.object({
  data: z.array(sourceToolSchema),
  next_cursor: z.string().nullable(),
  warnings: z.array(z.string()),
});
export type SourceTools = z.infer<typeof sourceToolsSchema>;

export const acceptInputSchema = z.strictObject({ fingerprints: z.array(z.string().max(200)).min(1).max(5000) });
export type AcceptInput = z.infer<typeof acceptInputSchema>;

export const acceptedPinsSchema = z.object({ pins: z.array(z.string()) });
export type AcceptedPins = z.infer<typeof acceptedPinsSchema>;

export const refreshedSchema = z.object({ policy_revision: z.number() });
export type Refreshed = z.infer<typeof refreshedSchema>;

const checkStepSchema = z.enum(['address', 'tls', 'auth', 'handshake', 'listing']);
export type CheckStep = z.infer<typeof checkStepSchema>;

export const sourceCheckSchema = z.object({
  ok: z.boolean(),
  /** The step that failed. */
  step: checkStepSchema.nullable(),
  message: z.string(),
  /** How many tools it lists. */
  tools: z.number().nullable(),
  warnings: z.array(z.string()),
  duration_ms: z.number(),
});
export type SourceCheck = z.infer<typeof sourceCheckSchema>;
