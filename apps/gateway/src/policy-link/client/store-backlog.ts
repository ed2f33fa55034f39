import { runStoreOperations, type RunStore } from '@toolgate/contracts';

/** In commits. A tenant's commits share one write, as its renewals do. Any other operation costs about this many. */
const OPERATION_WEIGHT = 8;
const MAX_BACKLOG = 8 * OPERATION_WEIGHT;
/** A store that has answered a tenant nothing for this long is down, and requests should find that out and fail. */
const STALLED_MS = 2000;

type Operation = (input: { scope?: { tenant: string } }) => Promise<unknown>;

/** How much each tenant is waiting for from the run store, whose database takes all tenants' work in one queue. */
export class StoreBacklog {
  /** The store to use, so that its operations are counted. */
  readonly store: RunStore;
  private readonly byTenant = new Map<string, { weight: number; answeredAt: number }>();

  constructor(store: RunStore) {
    const names = Object.keys(runStoreOperations) as (keyof RunStore)[];
    const counted = names.map((name) => {
      const operation: Operation = (input) => (store[name] as Operation)(input);
      return [name, this.counting(operation, name === 'commit' || name === 'renew' ? 1 : OPERATION_WEIGHT)];
    });
    this.store = Object.fromEntries(counted) as RunStore;
  }

  /** Whether more of this tenant's requests would only lengthen the queue. */
  isLong(tenant: string): boolean {
    const backlog = this.byTenant.get(tenant);
    return (
      backlog !== undefined && backlog.weight >= MAX_BACKLOG && performance.now() - backlog.answeredAt < STALLED_MS
    );
  }

  private counting(operation: Operation, weight: number): Operation {
    return async (input) => {
      const tenant = input.scope?.tenant;
      if (tenant === undefined) return operation(input);
      const backlog = this.byTenant.get(tenant) ?? { weight: 0, answeredAt: performance.now() };
      this.byTenant.set(tenant, backlog);
      backlog.weight += weight;
      try {
        const result = await operation(input);
        backlog.answeredAt = performance.now();
        return result;
      } finally {
        backlog.weight -= weight;
        if (backlog.weight === 0) this.byTenant.delete(tenant);
      }
    };
  }
}
