import type { Checkpoint } from '@toolgate/contracts';
import { canonicalJson, JsonError, parseArguments, type JsonObject } from '@toolgate/exact-json';
import { CheckpointError, openCheckpoint } from './checkpoint';
import { GENESIS, linkHash, payloadDigest } from './seal-event';
import { SeenHashes } from './seen-hashes';

export interface Verified {
  ok: true;
  tenant: string;
  /** Records that the checkpoint vouches for. */
  verified: number;
  /** Records past the checkpoint. They link up, but anyone could have written them. */
  unverified: number;
  /** Lines that repeat an earlier record, as a sink's copy may have. */
  repeated: number;
  /** Verified records whose payload is gone. */
  erased: number;
  /** Whether the erasure event that accounts for some of those is itself past the checkpoint. */
  erasure_unverified: boolean;
  message: string;
}

export interface Refuted {
  ok: false;
  problem: 'checkpoint' | 'edited' | 'removed' | 'reordered' | 'cut';
  /** The first record at fault, or null if the checkpoint cannot tell which. */
  seq: number | null;
  message: string;
}

export type Verification = Verified | Refuted;

/** Checks a JSONL export, line by line, against the text of a checkpoint file and of a public key file. */
export async function verifyExport(
  lines: AsyncIterable<string> | Iterable<string>,
  checkpoint: string,
  publicKey: string,
): Promise<Verification> {
  let walk: ChainWalk;
  try {
    walk = new ChainWalk(openCheckpoint(checkpoint, publicKey));
  } catch (error) {
    if (!(error instanceof CheckpointError)) throw error;
    return { ok: false, problem: 'checkpoint', seq: null, message: error.message };
  }
  for await (const line of lines) {
    // Trimming takes a byte order mark and a carriage return too.
    const text = line.trim();
    const fault = text && walk.step(parseRecord(text));
    if (fault) return fault;
  }
  return walk.finish();
}

/** A repeated key is refused, since another reader might show the value that was not hashed. */
function parseRecord(text: string): JsonObject | null {
  try {
    return parseArguments(text).value;
  } catch (error) {
    if (error instanceof JsonError) return null;
    throw error;
  }
}

function isIntact({ seq, prev, hash, salt, payload, ...header }: JsonObject): boolean {
  if (typeof seq !== 'number' || typeof prev !== 'string') return false;
  if (hash !== linkHash(prev, seq, canonicalJson(header))) return false;
  if (salt === null && payload === null) return true;
  return typeof salt === 'string' && header.payload_digest === payloadDigest(salt, canonicalJson(payload));
}

const refute = (problem: Refuted['problem'], seq: number, what: string): Refuted => ({
  ok: false,
  problem,
  seq,
  message: `Record ${seq} ${what}.`,
});

class ChainWalk {
  private seq = 0;
  private hash = GENESIS;
  private readonly seen = new SeenHashes();
  private repeated = 0;
  /** What stopped the walk at record `seq + 1`. The lines that follow decide what to call it. */
  private stopped: 'unreadable' | 'absent' | null = null;
  /** Runs of records with no payload that retention has not accounted for. */
  private blanks: { from: number; through: number }[] = [];
  /** The records that the erasures of users have listed. */
  private readonly listed = new Set<number>();
  private erased = 0;
  private erasureUnverified = false;

  constructor(private readonly checkpoint: Checkpoint) {}

  step(record: JsonObject | null): Refuted | null {
    const next = this.seq + 1;
    if (this.stopped === 'unreadable') return refute('edited', next, this.unreadable('was edited'));
    if (this.stopped) return record?.seq === next ? refute('reordered', next, 'was reordered: it comes late') : null;
    if (!record) return this.stop('unreadable');

    if (!isIntact(record)) return refute('edited', next, 'was edited: it does not match its hash');
    if (record.tenant !== this.checkpoint.tenant) {
      return refute('edited', next, `is not of the checkpoint's tenant, '${this.checkpoint.tenant}'`);
    }
    const seq = record.seq as number;
    if (seq < next) {
      this.repeated++;
      const isSame = this.seen.has(seq, record.hash as string);
      return isSame ? null : refute('edited', seq, `comes again after record ${this.seq}, with another hash`);
    }
    if (seq > next) return this.stop('absent');
    if (record.prev !== this.hash) {
      return refute('edited', Math.max(this.seq, 1), 'or the next was edited and hashed again: they do not link');
    }
    this.seq = seq;
    this.hash = record.hash as string;
    this.seen.add(seq, this.hash);
    if (seq === this.checkpoint.seq && this.hash !== this.checkpoint.hash) {
      return refute('edited', seq, 'or an earlier one was edited and hashed again: the checkpoint has another hash');
    }
    this.trackPayload(record);
    return null;
  }

  finish(): Verification {
    const { tenant, seq: verified } = this.checkpoint;
    const next = this.seq + 1;
    if (this.stopped === 'absent') return refute('removed', next, 'was removed');
    if (this.stopped) return refute('cut', next, this.unreadable('was cut'));
    if (this.seq < verified) {
      return refute('cut', next, `was cut: the export ends before it, and the checkpoint covers ${verified} records`);
    }
    for (const { from, through } of this.blanks) {
      let seq = from;
      while (seq <= through && this.listed.has(seq)) seq++;
      if (seq <= through)
        return refute('edited', seq, 'was edited: its payload is gone, and no erasure event covers it');
    }

    const unverified = this.seq - verified;
    const message = [
      `Verified ${verified} records of tenant '${tenant}'.`,
      this.erased > 0 && `The payloads of ${this.erased} were erased.`,
      this.repeated > 0 && `${this.repeated} repeats of them were skipped.`,
      unverified > 0 && `${unverified} records past the checkpoint are unverified.`,
      this.erasureUnverified && 'The erasure event is among them: confirm it with a newer checkpoint.',
    ]
      .filter(Boolean)
      .join(' ');
    const { erased, repeated, erasureUnverified } = this;
    return { ok: true, tenant, verified, unverified, repeated, erased, erasure_unverified: erasureUnverified, message };
  }

  private stop(reason: 'unreadable' | 'absent'): null {
    this.stopped = reason;
    return null;
  }

  private unreadable(what: string): string {
    return `${what}: its line is not a record${this.seq === 0 ? ' (only format=jsonl in UTF-8 can be verified)' : ''}`;
  }

  private trackPayload(record: JsonObject): void {
    const { seq, checkpoint } = this;
    if (record.type === 'erasure' && Array.isArray(record.seqs)) {
      for (const earlier of record.seqs.map(Number).filter((listed) => listed < seq)) {
        this.listed.add(earlier);
        if (seq > checkpoint.seq && earlier <= checkpoint.seq) this.erasureUnverified = true;
      }
    } else if (record.type === 'erasure') {
      const through = Number(record.through_seq);
      const first = this.blanks[0]?.from ?? Infinity;
      if (seq > checkpoint.seq && first <= Math.min(through, checkpoint.seq)) this.erasureUnverified = true;
      this.blanks = this.blanks.filter((run) => run.through > through);
      if (this.blanks[0]) this.blanks[0].from = Math.max(this.blanks[0].from, through + 1);
    } else if (record.payload === null && record.payload_digest !== null) {
      const run = this.blanks.at(-1);
      if (run?.through === seq - 1) run.through = seq;
      else this.blanks.push({ from: seq, through: seq });
      if (seq <= checkpoint.seq) this.erased++;
    }
  }
}
