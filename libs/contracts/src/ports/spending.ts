import { z } from 'zod';
import type { Port } from './port';
import { arrivedAtField } from './run-store';

const count = z.number().nonnegative();

/** `cost` is in nano-dollars. */
const amountSchema = z.object({ tokens: count, cost: count });
export type Amount = z.infer<typeof amountSchema>;

const MAX_NAME_LENGTH = 512;

/** An app's text, within what a database column takes. */
export function storableName(text: string): string {
  return text.slice(0, MAX_NAME_LENGTH).replace(/[\0\p{Surrogate}]/gu, '\uFFFD');
}

/** `user` is empty for a request that names none. `arrived_at` is that of their latest request. */
const spenderSchema = z.object({ tenant: z.string(), key: z.string(), user: z.string(), ...arrivedAtField });
export type Spender = z.infer<typeof spenderSchema>;

/** Input includes the cached tokens, and output the reasoning. */
export const tokenCountsSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_tokens: count,
  cache_write_tokens: count,
  reasoning_tokens: count,
});
export type TokenCounts = z.infer<typeof tokenCountsSchema>;

/** The rounds of one spender with one model on one day, summed. */
const tallySchema = z.object({
  ...spenderSchema.shape,
  /** In UTC, as `2026-01-31`. */
  day: z.string(),
  provider: z.string(),
  model: z.string(),
  requests: count,
  ...tokenCountsSchema.shape,
  cost: count,
  estimated_requests: count,
  unpriced_requests: count,
});
export type Tally = z.infer<typeof tallySchema>;

/** One round of a run, for its timeline. It is in a tally too. */
const chargedRoundSchema = z.object({
  tenant: z.string(),
  run_id: z.string(),
  /** When it ended. */
  time: z.string(),
  provider: z.string(),
  model: z.string(),
  fallback: z.boolean(),
  ...tokenCountsSchema.shape,
  /** Null if the model has no price. */
  cost: count.nullable(),
  estimated: z.boolean(),
});
export type ChargedRound = z.infer<typeof chargedRoundSchema>;

/** All that a gateway holds for one spender. It replaces what was stored under its id. */
const reservationSchema = z.object({
  id: z.string(),
  ...spenderSchema.shape,
  /** The rounds that were granted and have not ended, and the sum of their ceilings. */
  rounds: count,
  ...amountSchema.shape,
  /** The ceilings of the rounds that wait to start, oldest first. */
  wanted: z.array(amountSchema),
  /** Rounds that a busy spender asks for in advance. */
  spare: amountSchema.extend({ rounds: count }),
});
export type Reservation = z.infer<typeof reservationSchema>;

const grantSchema = z.object({
  /** How many of `wanted`, from the first, and how many of `spare` were added to the reservation. */
  wanted: count,
  spare: count,
  /** The budget that stops the rest, if one does. Unless it is `spent`, rounds under way hold what is left of it. */
  stop: z.object({ budget: z.string(), spent: z.boolean(), resets_at: z.string() }).nullable(),
});
export type BudgetGrant = z.infer<typeof grantSchema>;

const reportSchema = z.object({
  /** Names a gateway's process. Its reports count up from 1, and each is applied once. */
  gateway: z.string(),
  sequence: count,
  /** With no further report in this time, its reservations count as lost. */
  lease_ms: count,
  tallies: z.array(tallySchema),
  rounds: z.array(chargedRoundSchema),
  /** Only those that have changed. */
  reservations: z.array(reservationSchema),
});
export type SpendingReport = z.infer<typeof reportSchema>;

export const spendingOperations = {
  /**
   * Adds usage and replaces reservations in one transaction, so that a round is always either reserved or counted.
   * Gives a grant for each reservation, or null if the report was applied before.
   */
  report: { input: reportSchema, output: z.array(grantSchema).nullable() },
};
export type SpendingPort = Port<typeof spendingOperations>;
