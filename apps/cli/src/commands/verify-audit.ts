import { open, readFile } from 'node:fs/promises';
import { verifyExport } from '@toolgate/audit-chain';
import { CommandError, USAGE } from '../command-error';

export interface VerifyOptions {
  checkpoint: string;
  publicKey: string;
  json?: boolean;
}

export async function verifyAudit(exportPath: string, options: VerifyOptions): Promise<void> {
  const checkpoint = await readFile(options.checkpoint, 'utf8').catch(unreadable(options.checkpoint));
  const publicKey = await readFile(options.publicKey, 'utf8').catch(unreadable(options.publicKey));
  const result = await verifyExport(linesOf(exportPath), checkpoint, publicKey).catch(unreadable(exportPath));
  console.log(options.json ? JSON.stringify(result) : `${result.ok ? 'OK' : 'FAILED'}: ${result.message}`);
  if (!result.ok) process.exitCode = 1;
}

/** Lines end at a line feed alone: `readline` may also break at separators that JSON allows inside a string. */
async function* linesOf(path: string): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of (await open(path)).createReadStream({ encoding: 'utf8' }) as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  yield rest;
}

function unreadable(path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw error.syscall ? new CommandError(`${path} cannot be read (${error.code}).`, USAGE) : error;
  };
}
