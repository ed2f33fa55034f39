import type { EgressResponse } from '@toolgate/egress';
import { CUT_STREAM } from '../../round-ending';
import type { Upstream } from '../../upstream';
import type { Progress } from '../meter';
import type { ModelOperation } from '../ports';
import { HOLD_BACK_MS, isOutage } from '../try-in-turn';
import { AnswerReader } from './answer-reader';
import { WholeLines, withoutAskedUsage } from './stream-lines';

type ChunkListener = Parameters<EgressResponse['read']>[0];

const MAX_HELD_BYTES = 2 ** 20;

interface Metering {
  readonly upstream: Upstream;
  readonly progress: Progress;
  readonly operation: ModelOperation;
  /** The gateway asked for the stream's usage, which the app must then not receive. */
  readonly askedForUsage: boolean;
  /** An outage that is reported inside the answer, before any output, is then thrown and not passed on. */
  readonly mayFallBack: boolean;
}

/** A relayed answer that notes its usage as it is read. */
export class MeteredAnswer implements EgressResponse {
  readonly status: number;
  readonly headers: EgressResponse['headers'];
  private readonly reader: AnswerReader;

  constructor(
    private readonly response: EgressResponse,
    private readonly metering: Metering,
  ) {
    ({ status: this.status, headers: this.headers } = response);
    this.reader = new AnswerReader(metering.upstream.provider.kind, metering.progress);
  }

  /** Whether the provider reported an error in place of any output. */
  get failed(): boolean {
    return this.reader.error !== undefined && this.metering.progress.outputTokens === 0;
  }

  discard(): void {
    this.response.discard();
  }

  async text(): Promise<string> {
    return (await this.whole()).toString();
  }

  async read(onChunk: ChunkListener): Promise<void> {
    if (String(this.headers['content-type']).startsWith('text/event-stream')) return this.readStream(onChunk);
    await onChunk(await this.whole());
  }

  private async whole(): Promise<Buffer> {
    const chunks: Buffer[] = [];
    await this.response.read((chunk) => void chunks.push(chunk));
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
    this.reader.readWhole(body, this.metering.operation);
    if (this.metering.mayFallBack) this.throwIfOutage();
    return body;
  }

  private async readStream(onChunk: ChunkListener): Promise<void> {
    const { reader, metering } = this;
    const lines = new WholeLines();
    const strip = metering.askedForUsage ? withoutAskedUsage() : undefined;
    const holdUntil = performance.now() + HOLD_BACK_MS;
    let held: Buffer[] | undefined = metering.mayFallBack ? [] : undefined;
    let heldBytes = 0;

    const pass = (chunk: Buffer, text: string): void | Promise<void> => {
      reader.readLines(text);
      const kept = strip?.(text);
      let bytes = kept === undefined || (kept === text && lines.isChunk) ? chunk : Buffer.from(kept, 'latin1');
      if (held) {
        this.throwIfOutage();
        held.push(bytes);
        heldBytes += bytes.length;
        const begun = metering.progress.outputTokens > 0 || reader.ended || reader.error;
        if (!begun && heldBytes < MAX_HELD_BYTES && performance.now() < holdUntil) return;
        [bytes, held] = [Buffer.concat(held), undefined];
      }
      if (bytes.length > 0) return onChunk(bytes);
    };
    await this.response.read((chunk) => pass(chunk, lines.add(chunk)));
    await pass(Buffer.alloc(0), lines.rest());
    if (held) throw metering.upstream.fault(CUT_STREAM);
  }

  private throwIfOutage(): void {
    const error = this.failed && this.metering.upstream.reported(this.reader.error);
    if (isOutage(error)) throw error;
  }
}
