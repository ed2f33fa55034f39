import { z } from 'zod';

/** Of a webhook or a Slack channel. */
export const deliveryStatusSchema = z.object({
  /** How many events it is still owed. */
  waiting: z.number(),
  delivered_at: z.string().nullable(),
  /** Tries that failed in a row. `last_error` stays after one succeeds. */
  failures: z.number(),
  last_error: z.object({ time: z.string(), message: z.string() }).nullable(),
});
export type DeliveryStatus = z.infer<typeof deliveryStatusSchema>;

/** `problem` is null if the receiver acknowledged the test. */
export const deliveryTestSchema = z.object({ problem: z.string().nullable() });
export type DeliveryTest = z.infer<typeof deliveryTestSchema>;
