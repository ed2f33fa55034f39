interface Item {
  tenant: string;
  bytes: number;
}

interface Link<T> {
  item: T;
  next?: Link<T>;
}

/** First in, first out within a tenant. Tenants take turns, so one with a long line cannot hold up the rest. */
export class FairQueue<T extends Item> {
  private readonly lines = new Map<string, { first: Link<T>; last: Link<T> }>();

  get empty(): boolean {
    return this.lines.size === 0;
  }

  add(item: T): void {
    const link = { item };
    const line = this.lines.get(item.tenant);
    if (!line) this.lines.set(item.tenant, { first: link, last: link });
    else line.last = line.last.next = link;
  }

  /** Removes up to `maxBytes` of items. A larger item goes alone. */
  take(maxBytes: number): T[] {
    const taken: T[] = [];
    let bytes = 0;
    // A line that is set again moves to the back of the map, where this loop meets it again.
    for (const [tenant, line] of this.lines) {
      const { item, next } = line.first;
      bytes += item.bytes;
      if (bytes > maxBytes && taken.length > 0) break;
      taken.push(item);
      this.lines.delete(tenant);
      if (next) this.lines.set(tenant, { first: next, last: line.last });
    }
    return taken;
  }
}
