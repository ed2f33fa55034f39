import { z } from 'zod';
import { callEventSchema } from '../audit-event';
import type { Port } from './port';
import { appScopeSchema, arrivedAtField, runScopeSchema } from './run-store';

/**
 * A pause is a call that waits for its caller: for the answers to its source's questions, or as an MCP task.
 *
 * ```
 * waiting ─ every question answered → answered ─ take → taken ─ end → ended
 *    └──────────── time is up, or expire ─┴→ expired
 * ```
 *
 * `end` works in any state. A pause that a gateway has to keep alive is `lost` once that gateway stops doing so.
 */
const pauseSchema = z.object({
  id: z.string(),
  status: z.enum(['waiting', 'answered', 'taken', 'ended', 'expired', 'lost']),
  /** `text`, `answers` and `next` are versioned by the gateway, and opaque to the store, which encrypts them. */
  text: z.string(),
  /** One for each question. */
  answers: z.array(z.string().nullable()),
  /** What became of the call. */
  next: z.string().nullable(),
  created_at: z.string(),
  expires_at: z.string(),
});
export type Pause = z.infer<typeof pauseSchema>;

const named = { scope: runScopeSchema, id: z.string() };
const done = z.object({});

export const pauseStoreOperations = {
  create: {
    input: z.object({
      ...named,
      /** The run whose withdrawal ends it. */
      run_id: z.string().nullable(),
      text: z.string(),
      questions: z.number(),
      /** Null: for as long as a run that waits for an approver. */
      wait_ms: z.number().nullable(),
      /** Set if the gateway holds the call open, and so has to keep the pause alive from the start. */
      alive_ms: z.number().nullable(),
      ...arrivedAtField,
    }),
    output: pauseSchema,
  },
  read: { input: z.object({ scope: appScopeSchema, id: z.string() }), output: pauseSchema.nullable() },
  /** The pauses of a run that are `waiting`, oldest first. */
  ofRun: { input: z.object({ scope: appScopeSchema, run_id: z.string() }), output: z.array(pauseSchema) },
  /** Stores answers by their question's place. The first answer to a question stays. */
  answer: {
    input: z.object({ scope: appScopeSchema, id: z.string(), answers: z.array(z.string().nullable()) }),
    output: pauseSchema.nullable(),
  },
  /** Only one caller takes an `answered` pause, and may then go on with its call. `intent` is logged with that. */
  take: {
    input: z.object({ ...named, alive_ms: z.number(), intent: callEventSchema.nullable() }),
    output: z.object({ taken: z.boolean() }),
  },
  keepAlive: { input: z.object({ ...named, alive_ms: z.number() }), output: done },
  /** The first `next` stays. With `unless_taken`, nothing is written once the call has gone on. */
  end: {
    input: z.object({ ...named, next: z.string(), unless_taken: z.boolean() }),
    output: z.object({ ended: z.boolean() }),
  },
  expire: { input: z.object(named), output: done },
};
export type PauseStore = Port<typeof pauseStoreOperations>;
