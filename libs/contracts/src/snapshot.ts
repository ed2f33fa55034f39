import { z } from 'zod';
import { issuerPolicySchema } from './issuer-policy';
import { ruleSchema } from './rule';
import { sourcePolicySchema } from './source-policy';
import { budgetPolicySchema, pricePolicySchema } from './spending-policy';

const strings = z.array(z.string());
const pairs = z.record(z.string(), z.string());
const limit = z.int().positive().nullable().default(null);

/** Null means no limit. */
export const tenantLimitsSchema = z.strictObject({
  requests_per_key_per_minute: limit,
  calls_per_source_per_minute: limit,
  concurrent_runs: limit,
});

const keyPolicySchema = z.object({
  id: z.string(),
  name: z.string(),
  /** SHA-256 of the key, in hex; or the `issuerLookup` of an issuer that acts as a key. */
  hash: z.string(),
  /** `label/tool` patterns; null: all. */
  tools: strings.nullable(),
  /** Names with `*`; null: all. */
  models: strings.nullable().default(null),
  attach: strings,
  /** What is set here replaces what the app asserts; `metadata` does so pair by pair. */
  context: z.object({
    user: z.string().optional(),
    call_source: z.string().optional(),
    conversation: z.string().optional(),
    metadata: pairs.optional(),
  }),
  require_user_token: z.boolean().default(false),
  expires_at: z.string().nullable(),
});
export type KeyPolicy = z.infer<typeof keyPolicySchema>;

export const providerKindSchema = z.enum(['openai', 'openai-responses', 'anthropic', 'google']);
export type ProviderKind = z.infer<typeof providerKindSchema>;

/** What a provider needs done differently. Each absent option has a default for its kind. */
export const providerOptionsSchema = z.strictObject({
  /** The most tools that it takes in a request. */
  max_tools: z.int().positive().optional(),
  /** Longer tool descriptions are cut. */
  max_description_length: z.int().positive().optional(),
  /** Which JSON Schema keywords it takes. */
  schema_profile: z.enum(['standard', 'gemini']).optional(),
  /** Whether a tool with no parameters is given `properties: {}`. */
  empty_properties: z.boolean().optional(),
  /** Whether its models take the images that tools return. */
  images: z.boolean().optional(),
  /** Whether every assistant message must carry `reasoning_content`, as DeepSeek demands. */
  reasoning_content: z.boolean().optional(),
  /** Its longest silence, in place of the gateway's setting. */
  timeout_seconds: z.number().positive().max(86_400).optional(),
  /** Send the key bare in this header, such as Azure's `api-key`. */
  api_key_header: z
    .string()
    .regex(/^[\w-]+$/)
    .optional(),
});
export type ProviderOptions = z.infer<typeof providerOptionsSchema>;

const providerPolicySchema = z.object({
  name: z.string(),
  kind: providerKindSchema,
  base_url: z.string(),
  api_key: z.string().nullable(),
  /** Names with `*`. */
  models: strings,
  /** Tried in order when it has an outage. */
  fallbacks: z.array(z.object({ provider: z.string(), model: z.string().nullish() })).default([]),
  options: providerOptionsSchema,
});
export type ProviderPolicy = z.infer<typeof providerPolicySchema>;

/** All that a gateway knows of a tenant, secrets included. It lives only in memory and is never changed. */
export const snapshotSchema = z.object({
  version: z.literal(1),
  tenant: z.string(),
  /** The global revision at the tenant's last change. */
  revision: z.number(),
  egress: strings,
  inline_egress: strings,
  limits: tenantLimitsSchema,
  record_prompts: z.boolean(),
  keys: z.array(keyPolicySchema),
  issuers: z.array(issuerPolicySchema).default([]),
  providers: z.array(providerPolicySchema),
  budgets: z.array(budgetPolicySchema).default([]),
  prices: z.array(pricePolicySchema).default([]),
  sources: z.array(sourcePolicySchema),
  rules: z.array(ruleSchema),
});
export type Snapshot = z.infer<typeof snapshotSchema>;

/** Whether a metadata name would pass for one of the protocol's or the gateway's own in a call's `_meta`. */
export function isReservedMetaName(name: string): boolean {
  return /^(toolgate\/|_aiv_|([\w-]+\.)*(modelcontextprotocol|mcp)(\.[\w-]+)*\/|(progressToken|traceparent|tracestate|baggage|__proto__)$)/i.test(
    name,
  );
}
