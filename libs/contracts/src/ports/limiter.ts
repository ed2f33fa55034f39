/** Counts that every replica shares. Each method rejects with `limiter_unavailable` if it cannot count. */
export interface Limiter {
  /** Spends one of the bucket's points. Returns 0, or the seconds until one is free. */
  take(bucket: string, perMinute: number): Promise<number>;
  /** Occupies one of the bucket's slots and returns the function that frees it, or null when all are taken. */
  enter(bucket: string, slots: number): Promise<(() => void) | null>;
}
