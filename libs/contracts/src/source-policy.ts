import { z } from 'zod';
import { argumentRedactionSchema } from './argument-redaction';

const strings = z.array(z.string());
const pairs = z.record(z.string(), z.string());

/** `streamable-http` means the handshake revisions, `stateless-http` revision 2026-07-28, `sse` HTTP+SSE. */
export const transportSchema = z.enum(['auto', 'streamable-http', 'stateless-http', 'sse']);
export type TransportChoice = z.infer<typeof transportSchema>;

export const sessionScopeSchema = z.enum(['run', 'conversation', 'shared']);
export const metaStyleSchema = z.enum(['toolgate', 'aivax']);

/** What is remembered of a source's listings. */
export const toolMemorySchema = z.object({
  /** The accepted fingerprints. Null until the first listing has been reported. */
  pins: strings.nullable(),
  known_tools: z.array(
    z.object({
      name: z.string(),
      /** JSON text of the annotations of its accepted definition. Null if it has none. */
      hints: z.string().nullable(),
      /** `missed`: it disappeared. `retired`: it is gone, and the tools that came after it have been reviewed. */
      presence: z.enum(['expected', 'missed', 'retired']),
    }),
  ),
  /** The digest of the latest listing that was made with no request's headers. */
  listing: z.string().nullable(),
});
export type ToolMemory = z.infer<typeof toolMemorySchema>;

export const sourcePolicySchema = z.object({
  label: z.string(),
  /** Exactly one of `url` and `command` is set. */
  url: z.string().nullable(),
  command: z.string().nullable(),
  /** Set if `url` is the base of a REST API. Its OpenAPI document stays with the policy app. */
  openapi: z.boolean().optional(),
  description: z.string().nullable(),
  headers: pairs,
  /** Whether a bearer token must be fetched through `Credentials`. */
  oauth: z.boolean(),
  /** Set if that token is each user's own: from an account that they connected, or in exchange for their token. */
  user_credential: z.enum(['connection', 'exchange']).optional(),
  /** Tool names with `*`; null: all. */
  allowed_tools: strings.nullable(),
  denied_tools: strings,
  retry_safe_tools: strings,
  /** URIs and prompts' names, with `*`. Null: all, unless the source's tools are restricted. */
  allowed_resources: strings.nullable().default([]),
  allowed_prompts: strings.nullable().default([]),
  /** Whether a model is offered its tools only once a search has found them. */
  defer_loading: z.boolean().optional(),
  transport: transportSchema,
  /** For HTTP+SSE behind a path prefix: the path to post to, in place of the one that the server announces. */
  sse_message_path: z.string().nullable(),
  session: sessionScopeSchema,
  /** Null: the server's cache hint, or else 600. */
  discovery_ttl_seconds: z.number().nullable(),
  /** The longest that one call may take. Null: the gateway's ceiling. */
  timeout_seconds: z.number().nullable(),
  /** Changes whenever cached discovery must be dropped: on a refresh, or with a new OAuth grant. */
  generation: z.number(),
  pin: z.boolean(),
  ...toolMemorySchema.shape,
  untrusted: z.boolean(),
  /** Tool names with `*`, whose results are untrusted even if the source is not. */
  untrusted_tools: strings.default([]),
  /** RE2 patterns to mask in results. */
  redact: strings,
  redact_arguments: argumentRedactionSchema.nullish(),
  /** By the name of a header or query parameter: whether its value is masked in results, in place of the guess. */
  mask: z.record(z.string(), z.boolean()),
  sign_context: z.boolean(),
  meta_style: metaStyleSchema,
  hook_key: z.string().nullable(),
});
export type SourcePolicy = z.infer<typeof sourcePolicySchema>;
