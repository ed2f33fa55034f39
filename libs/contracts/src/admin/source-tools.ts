import { z } from 'zod';

const sourceToolSchema = z.object({
  name: z.string(),
  description: z.string(),
  fingerprint: z.string(),
  definition: z.unknown(),
  /** The annotations that rules see. */
  hints: z.record(z.string(), z.unknown()),
  /** Whether a key with no `tools` patterns is offered the tool. */
  visible: z.boolean(),
  /** `not_allowed`, `denied_tool`, `unpinned` or `rule`; null when visible. */
  reason: z.string().nullable(),
  rule: z.string().nullable(),
  message: z.string().nullable(),
  /** Null for an accepted definition of a source that is not pinned. */
  pin: z.enum(['accepted', 'changed', 'new']).nullable(),
  /** Of a changed tool, what was accepted. */
  previous: z.object({ fingerprint: z.string(), definition: z.unknown() }).nullable(),
});
export type SourceTool = z.infer<typeof sourceToolSchema>;

/** What the server says about the use of its tools. `previous.definition` is `{ instructions }`. */
const sourceInstructionsSchema = sourceToolSchema.pick({ fingerprint: true, pin: true, previous: true }).extend({
  text: z.string(),
  /** Whether models and MCP clients are given them. */
  visible: z.boolean(),
});
export type SourceInstructions = z.infer<typeof sourceInstructionsSchema>;

export const sourceToolsSchema = z.object({
  instructions: sourceInstructionsSchema.nullable(),
  data: z.array(sourceToolSchema),
  next_cursor: z.string().nullable(),
  warnings: z.array(z.string()),
});
export type SourceTools = z.infer<typeof sourceToolsSchema>;

/** A resource, a resource template or a prompt. */
const sourceItemSchema = sourceToolSchema.pick({ visible: true, reason: true, rule: true }).extend({
  /** A resource's URI, a template or a prompt's name: what an allowlist holds. */
  name: z.string(),
  template: z.boolean(),
  title: z.string().nullable(),
  description: z.string().nullable(),
});
export type SourceItem = z.infer<typeof sourceItemSchema>;

export const sourceItemsSchema = z.object({
  data: z.array(sourceItemSchema),
  next_cursor: z.string().nullable(),
  /** The allowlist in force: the source's own, or what its null stands for. */
  allowed: z.array(z.string()),
});
export type SourceItems = z.infer<typeof sourceItemsSchema>;

const unacceptedToolSchema = sourceToolSchema
  .pick({ name: true, fingerprint: true, definition: true, previous: true })
  .extend({
    /** A source's instructions have an empty `name`, and the definition `{ instructions }`. */
    kind: z.enum(['tool', 'instructions']),
    pin: z.enum(['changed', 'new']),
    /** Whether only users with their own credentials have been shown it. */
    personal: z.boolean(),
    seen_at: z.string(),
  });
export type UnacceptedTool = z.infer<typeof unacceptedToolSchema>;

export const unacceptedToolsSchema = z.object({
  data: z.array(unacceptedToolSchema),
  next_cursor: z.string().nullable(),
});

export const toolChangesSchema = z.object({
  /** Each source that has unaccepted definitions. If it is `pinned`, they are hidden until they are accepted. */
  data: z.array(z.object({ source: z.string(), count: z.number(), pinned: z.boolean() })),
});
export type ToolChanges = z.infer<typeof toolChangesSchema>;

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
