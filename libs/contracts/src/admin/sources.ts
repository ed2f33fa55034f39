import { z } from 'zod';
import { argumentRedactionSchema } from '../argument-redaction';
import { sourceOpenApiSchema } from '../openapi-source';
import { metaStyleSchema, sessionScopeSchema, transportSchema } from '../source-policy';
import { httpUrlSchema } from './fields';
import { sourceOAuthSchema, sourceOAuthViewSchema } from './oauth';

const toolNames = z.array(z.string().min(1).max(256)).max(5000);

/** bcrypt ignores anything past this many bytes. */
const HOOK_KEY_BYTES = 72;

export const sourceInputSchema = z.strictObject({
  url: httpUrlSchema.nullable().default(null),
  command: z
    .string()
    .regex(/^[\w.-]{1,64}$/, "must be a name in the gateway's TOOLGATE_COMMANDS_FILE, not a command line")
    .nullable()
    .default(null),
  /** Makes `url` the base of a REST API, whose operations are the tools. */
  openapi: sourceOpenApiSchema.nullish(),
  description: z.string().max(4000).nullable().default(null),
  headers: z
    .record(z.string().max(256), z.string().trim().max(8192))
    .refine((headers) => Object.keys(headers).length <= 64, 'must hold at most 64 headers')
    .nullish(),
  oauth: sourceOAuthSchema.nullish(),
  allowed_tools: toolNames.nullable().default(null),
  denied_tools: toolNames.default([]),
  retry_safe_tools: toolNames.default([]),
  allowed_resources: z.array(z.string().min(1).max(2048)).max(5000).nullish(),
  allowed_prompts: toolNames.nullish(),
  defer_loading: z.boolean().default(false),
  transport: transportSchema.default('auto'),
  sse_message_path: z
    .string()
    .max(1024)
    .regex(/^\/(?!\/)[^\s?#\\]*$/, 'must be a path that starts with one /, with no query')
    .nullable()
    .default(null),
  session: sessionScopeSchema.default('run'),
  discovery_ttl_seconds: z.number().min(0).max(31_536_000).nullable().default(null),
  timeout_seconds: z.number().positive().max(86_400).nullable().default(null),
  pin: z.boolean().default(false),
  untrusted: z.boolean().default(false),
  untrusted_tools: toolNames.default([]),
  redact: z.array(z.string().min(1).max(1000)).max(100).default([]),
  redact_arguments: argumentRedactionSchema.nullable().default(null),
  mask: z.record(z.string().min(1).max(256), z.boolean()).default({}),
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
  openapi: z.object({ url: z.string(), sha256: z.string() }).partial().optional(),
  headers: z.record(z.string(), z.string()),
  oauth: sourceOAuthViewSchema.nullable(),
  hook_key: z.string().nullable(),
  allowed_resources: z.array(z.string()).nullable(),
  allowed_prompts: z.array(z.string()).nullable(),
});
export type Source = z.infer<typeof sourceSchema>;
