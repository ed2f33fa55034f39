import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';

/** The fraction of the thread's time that one tenant's jobs may take. */
const SHARE = 0.5;
/** How far a tenant may be ahead of its share before its jobs wait. */
const BURST_MS = 50;

interface Account {
  /** When the tenant's share will have covered its jobs so far, by `performance.now`. */
  paidUpAt: number;
  /** Resolves once the last waiting job has run. */
  queue: Promise<unknown> | undefined;
}

const accounts = new LRUCache<string, Account>({ max: 10_000 });

/**
 * Runs a synchronous job whose cost a tenant's rules or servers decide. It runs at once while the tenant is within its
 * share of the thread. Otherwise it waits its turn, and no other tenant's job waits with it.
 */
export function throttleCpu<T>(tenant: string, job: () => T): T | Promise<T> {
  const account = accounts.get(tenant) ?? openAccount(tenant);
  if (!account.queue && waitMs(account) <= 0) return charge(account, job);

  const done = Promise.resolve(account.queue).then(async () => {
    if (waitMs(account) > 0) await sleep(waitMs(account));
    return charge(account, job);
  });
  const leave = (): void => {
    if (account.queue === queue) account.queue = undefined;
  };
  const queue = done.then(leave, leave);
  account.queue = queue;
  return done;
}

function openAccount(tenant: string): Account {
  const account: Account = { paidUpAt: 0, queue: undefined };
  accounts.set(tenant, account);
  return account;
}

function waitMs({ paidUpAt }: Account): number {
  return paidUpAt - BURST_MS - performance.now();
}

function charge<T>(account: Account, job: () => T): T {
  const start = performance.now();
  try {
    return job();
  } finally {
    account.paidUpAt = Math.max(account.paidUpAt, start) + (performance.now() - start) / SHARE;
  }
}
