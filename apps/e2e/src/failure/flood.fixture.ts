import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { gzipSync } from 'node:zlib';
import { stopping } from '../harness/scene';

export const MIB = 2 ** 20;

/** A megabyte that inflates to a gigabyte of white space. */
export const BOMB = Buffer.concat(Array(256).fill(gzipSync(Buffer.alloc(4 * MIB, ' '))));

export const nested = (depth: number): string => '['.repeat(depth) + ']'.repeat(depth);

/** Gives the number of bytes that it could write. */
export type Attack = (response: ServerResponse) => Promise<number>;

export const sending =
  (body: string | Buffer, headers: Record<string, string> = {}): Attack =>
  async (response) => {
    response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(body);
    return body.length;
  };

/** Writes as fast as the peer reads, until the peer hangs up. */
export const endless =
  (type: string, opening: string, piece: string): Attack =>
  async (response) => {
    const block = Buffer.from(piece.repeat(Math.ceil(65_536 / piece.length)));
    let written = 0;
    function* blocks() {
      if (opening) yield opening;
      for (; ; written += block.length) yield block;
    }
    response.writeHead(200, { 'content-type': type });
    await pipeline(Readable.from(blocks(), { objectMode: false }), response).catch(() => {});
    return written;
  };

/** A provider that meets every request with the attack. `written` has an entry for each request that has ended. */
export async function startHostileModel(attack: Attack): Promise<{ url: string; written: number[] }> {
  const written: number[] = [];
  const server = createServer((request, response) => {
    request.resume();
    void attack(response).then((bytes) => written.push(bytes));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stopping({ stop: async () => server.close().closeAllConnections() });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, written };
}

/** The most that a process has ever held. Buffers count, which a limit on the heap does not cover. */
export function peakMemory(pid: number): number {
  return Number(/^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) * 1024;
}
