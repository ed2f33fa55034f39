import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const LOCK_NAME = /^lock-[0-9a-f]{16}\.sock$/;
const ATTEMPTS = 5;

/**
 * Takes a folder for this process until it exits. False if another process has it.
 *
 * A holder listens on a Unix socket in the folder. The kernel stops that however the process ends, so no process id
 * or timeout is involved. Each contender listens before it looks for others, so of two at least one sees the other;
 * if both do, both step back and try again.
 */
export async function lockFolder(folder: string): Promise<boolean> {
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const own = `lock-${randomBytes(8).toString('hex')}.sock`;
    const release = (): void => rmSync(join(folder, own), { force: true });
    const server = createServer((socket) => socket.destroy()).unref();
    await once(
      inFolder(folder, () => server.listen(own)),
      'listening',
    );
    const others = readdirSync(folder).filter((name) => LOCK_NAME.test(name) && name !== own);
    const held = await Promise.all(others.map((name) => isHeld(folder, name)));
    if (!held.includes(true)) {
      for (const stale of others) rmSync(join(folder, stale), { force: true });
      process.once('exit', release);
      return true;
    }
    server.close();
    release();
    await sleep(randomInt(10, 100));
  }
  return false;
}

async function isHeld(folder: string, name: string): Promise<boolean> {
  const socket = inFolder(folder, () => connect(name));
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code !== 'ECONNREFUSED' && code !== 'ENOENT';
  } finally {
    socket.destroy();
  }
}

/** A socket's path is limited to about 100 bytes, so it is named relative to its folder. `act` must be synchronous. */
function inFolder<T>(folder: string, act: () => T): T {
  const previous = process.cwd();
  process.chdir(folder);
  try {
    return act();
  } finally {
    process.chdir(previous);
  }
}
