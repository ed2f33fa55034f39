/** How many requests a tenant may start while the thread stays busy. */
const BATCH = 16;
/** A thread that is never idle still lets each tenant start a batch this often. */
const MAX_PAUSE_MS = 250;
const POLL_MS = 1;

/**
 * Keeps one tenant's burst from standing in front of everybody else. All tenants share a thread, which takes work in
 * the order that it came, new connections included. So once a tenant has started a batch of requests, its next ones
 * wait until the thread has been idle, which shows that nothing else was waiting, and until its own backlog at the
 * database is short. Nothing is refused here.
 */
export class StartQueue {
  private readonly started = new Map<string, number>();
  private readonly waiting = new Map<string, (() => void)[]>();
  private batchAt = 0;
  private idleSeen = 0;
  private timer: NodeJS.Timeout | undefined;

  /** @param idleMs How long the thread has been idle in all. */
  constructor(
    private readonly isBacklogged: (tenant: string) => boolean,
    private readonly idleMs: () => number = () => performance.nodeTiming.idleTime,
  ) {}

  /** Calls `start` at once, or when it is the request's turn. */
  enter(tenant: string, start: () => void): void {
    const queue = this.waiting.get(tenant);
    if (queue) return void queue.push(start);
    if (this.waiting.size === 0) this.renew();
    const count = this.started.get(tenant) ?? 0;
    if (count < BATCH) {
      this.started.set(tenant, count + 1);
      return start();
    }
    this.waiting.set(tenant, [start]);
    this.timer ??= setInterval(() => this.poll(), POLL_MS);
  }

  /** Begins a new batch for every tenant without a backlog, if one is due. */
  private renew(): boolean {
    const [idleMs, now] = [this.idleMs(), performance.now()];
    if (idleMs === this.idleSeen && now - this.batchAt < MAX_PAUSE_MS) return false;
    [this.idleSeen, this.batchAt] = [idleMs, now];
    for (const tenant of this.started.keys()) if (!this.isBacklogged(tenant)) this.started.delete(tenant);
    return true;
  }

  private poll(): void {
    if (!this.renew()) return;
    for (const [tenant, queue] of this.waiting) {
      if (this.started.has(tenant)) continue;
      const batch = queue.splice(0, BATCH);
      if (queue.length === 0) this.waiting.delete(tenant);
      this.started.set(tenant, batch.length);
      for (const start of batch) start();
    }
    if (this.waiting.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
