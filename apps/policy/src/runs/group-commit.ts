import { setImmediate as nextTurn } from 'node:timers/promises';
import { isOutage } from '../database/is-outage';

/** In characters. A larger item goes alone. */
const MAX_GROUP_SIZE = 2 ** 20;

interface Waiting<Item> {
  item: Item;
  resolve: (written: boolean) => void;
  reject: (error: unknown) => void;
}

/** What arrives for a tenant during one of its writes shares the next. No tenant waits on, or fails with, another. */
export class GroupCommit<Item extends { id: string; size: number }> {
  private readonly queues = new Map<string, Waiting<Item>[]>();

  /** `write` is one transaction over items with distinct ids, and gives the ids that it accepted. */
  constructor(private readonly write: (items: Item[]) => Promise<Set<string>>) {}

  /** Resolves to whether the item was accepted, once that is durable. */
  add(tenant: string, item: Item): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const queue = this.queues.get(tenant) ?? [];
      queue.push({ item, resolve, reject });
      if (this.queues.has(tenant)) return;
      this.queues.set(tenant, queue);
      void this.drain(tenant, queue);
    });
  }

  private async drain(tenant: string, queue: Waiting<Item>[]): Promise<void> {
    while (queue.length > 0) {
      await nextTurn();
      const group = queue.splice(0, groupLength(queue));
      await this.settle(group).catch((error: unknown) => {
        // Those who wait would each sit through the same outage in turn.
        for (const { reject } of [...group, ...queue.splice(0)]) reject(error);
      });
    }
    this.queues.delete(tenant);
  }

  /** Rejects only for an outage. After any other failure each item is tried alone, so that only the faulty one fails. */
  private async settle(group: Waiting<Item>[]): Promise<void> {
    try {
      const accepted = await this.write(group.map(({ item }) => item));
      for (const { item, resolve } of group) resolve(accepted.has(item.id));
    } catch (error) {
      if (isOutage(error)) throw error;
      if (group.length === 1) group[0]?.reject(error);
      else for (const waiting of group) await this.settle([waiting]);
    }
  }
}

function groupLength(queue: readonly Waiting<{ id: string; size: number }>[]): number {
  const ids = new Set<string>();
  let size = 0;
  for (const { item } of queue) {
    size += item.size;
    if (ids.has(item.id) || (ids.size > 0 && size > MAX_GROUP_SIZE)) break;
    ids.add(item.id);
  }
  return ids.size;
}
