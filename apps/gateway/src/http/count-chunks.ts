import { Readable } from 'node:stream';
import { clientLeft } from './http-exchange';
import type { Share } from './tenant-shares';

/** About what a buffer takes beyond its bytes, which is most of a body that comes in tiny chunks. */
const CHUNK_OVERHEAD_BYTES = 128;

/**
 * Reads a body of no declared length against its request's share, and gives it back as a stream. It stops just past
 * `maxBytes`, which is enough for the parser to refuse it. After a refusal the rest is dropped as it comes: closing the
 * connection under a client that is still sending would keep it from reading the answer.
 */
export function countChunks(body: Readable, share: Share, maxBytes: number): Promise<Readable> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let length = 0;
    const stop = (error?: Error): void => {
      body.off('data', onData).off('end', stop).off('close', onClose);
      if (error) reject(error);
      else resolve(Readable.from(chunks));
      chunks = [];
    };
    const onClose = (): void => stop(clientLeft());
    const onData = (chunk: Buffer): void => {
      try {
        share.addBytes(chunk.length + CHUNK_OVERHEAD_BYTES);
      } catch (error) {
        return stop(error as Error);
      }
      chunks.push(chunk);
      length += chunk.length;
      if (length > maxBytes) stop();
    };
    if (body.destroyed) return onClose();
    body.on('data', onData).on('end', stop).on('close', onClose);
  });
}
