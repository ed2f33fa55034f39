/** Half of a SHA-256, which is still too much to forge a match for. */
const KEPT_BYTES = 16;
const PER_BLOCK = 4096;

/** The hash of each record so far, kept small, to tell a repeat from another record with the same number. */
export class SeenHashes {
  private readonly blocks: Buffer[] = [];

  add(seq: number, hash: string): void {
    const block = (this.blocks[Math.floor(seq / PER_BLOCK)] ??= Buffer.alloc(PER_BLOCK * KEPT_BYTES));
    block.write(hash, (seq % PER_BLOCK) * KEPT_BYTES, KEPT_BYTES, 'hex');
  }

  has(seq: number, hash: string): boolean {
    if (!Number.isInteger(seq)) return false;
    const start = (seq % PER_BLOCK) * KEPT_BYTES;
    const kept = this.blocks[Math.floor(seq / PER_BLOCK)]?.toString('hex', start, start + KEPT_BYTES);
    return kept === hash.slice(0, 2 * KEPT_BYTES);
  }
}
