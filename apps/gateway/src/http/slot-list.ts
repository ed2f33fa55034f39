/**
 * A collection for members that come and go quickly. A `Set` would do, but the tables that it outgrows keep former
 * members alive until a full garbage collection.
 */
export class Roster<T> {
  private readonly places: (T | undefined)[] = [];
  private readonly free: number[] = [];

  get size(): number {
    return this.places.length - this.free.length;
  }

  /** Returns the function that removes the member. Call it once. */
  add(member: T): () => void {
    const place = this.free.pop() ?? this.places.length;
    this.places[place] = member;
    return () => {
      this.places[place] = undefined;
      this.free.push(place);
    };
  }

  forEach(visit: (member: T) => void): void {
    for (const member of this.places) if (member !== undefined) visit(member);
  }
}
