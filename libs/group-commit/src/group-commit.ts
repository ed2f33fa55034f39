import { setImmediate as nextTurn } from 'node:timers/promises';

/** For `gatherMs`, where a write costs far more than one more item does. */
export const BUSY_GATHER_MS = 10;

export type Group<Item> = [Item, ...Item[]];

export interface GroupCommitOptions<Item, Result> {
  /** One durable write. Every item of the group is given its result. */
  write(items: Group<Item>): Promise<Result>;
  sizeOf(item: Item): number;
  /** Of a group's items together. A larger item goes alone. */
  readonly maxSize: number;
  /**
   * While the thread has other work, a group waits this long at most for the items which that work will bring. It
   * never waits on an idle thread. Default: 0.
   */
  readonly gatherMs?: number;
  /** Whether the item may be written with those before it. Default: yes. */
  mayJoin?(item: Item, group: Readonly<Group<Item>>): boolean;
  /**
   * With this, an outage also fails the items that wait, which would each sit through it in turn. After any other
   * failure the group's items are tried one by one, so that only a faulty one fails. Without it, a group fails as one.
   */
  isOutage?(error: unknown): boolean;
}

interface Waiting<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/** A turn of the event loop that is shorter than this found nothing to do. */
const IDLE_TURN_MS = 0.1;

/** Lets this turn of the event loop end, and then as many more as are busy and begin within `maxMs`. */
async function gather(maxMs: number): Promise<void> {
  const deadline = performance.now() + maxMs;
  await nextTurn();
  for (let began = performance.now(); began < deadline;) {
    await nextTurn();
    const ended = performance.now();
    if (ended - began < IDLE_TURN_MS) return;
    began = ended;
  }
}

/** What arrives in a lane during one of its writes shares the next, in order. No lane waits on, or fails with, another. */
export class GroupCommit<Item, Result> {
  private readonly lanes = new Map<string, { queue: Waiting<Item, Result>[]; drained: Promise<void> }>();

  constructor(private readonly options: GroupCommitOptions<Item, Result>) {}

  add(item: Item, lane = ''): Promise<Result> {
    return new Promise((resolve, reject) => {
      const waiting = { item, resolve, reject };
      const open = this.lanes.get(lane);
      if (open) return void open.queue.push(waiting);
      const queue = [waiting];
      this.lanes.set(lane, { queue, drained: this.drain(lane, queue) });
    });
  }

  /** Resolves once all that has been added is written or has failed. */
  async idle(): Promise<void> {
    await Promise.all(Array.from(this.lanes.values(), ({ drained }) => drained));
  }

  private async drain(lane: string, queue: Waiting<Item, Result>[]): Promise<void> {
    while (queue.length > 0) {
      await gather(this.options.gatherMs ?? 0);
      const group = queue.splice(0, this.groupLength(queue));
      await this.write(group).catch((outage: unknown) => {
        for (const { reject } of [...group, ...queue.splice(0)]) reject(outage);
      });
    }
    this.lanes.delete(lane);
  }

  /** Rejects only for an outage. */
  private async write(group: Waiting<Item, Result>[]): Promise<void> {
    const { options } = this;
    try {
      const result = await options.write(group.map(({ item }) => item) as Group<Item>);
      for (const { resolve } of group) resolve(result);
    } catch (error) {
      if (options.isOutage?.(error)) throw error;
      if (options.isOutage && group.length > 1) for (const waiting of group) await this.write([waiting]);
      else for (const { reject } of group) reject(error);
    }
  }

  private groupLength(queue: readonly Waiting<Item, Result>[]): number {
    const { options } = this;
    const items: Item[] = [];
    let size = 0;
    for (const { item } of queue) {
      size += options.sizeOf(item);
      if (items.length > 0 && (size > options.maxSize || options.mayJoin?.(item, items as Group<Item>) === false))
        break;
      items.push(item);
    }
    return items.length;
  }
}
