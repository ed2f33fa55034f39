import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';

/** The server listens on every interface. This binds it to a free loopback port and reports which. */
const LOOPBACK_ONLY = `
  import { Server } from 'node:net';
  const { listen } = Server.prototype;
  Server.prototype.listen = function () {
    return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port));
  };
  process.on('disconnect', () => process.exit());`;

/** The script that runs one of the official servers. */
export function officialServerScript(name: 'everything' | 'filesystem' | 'memory'): string {
  return createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
}

/** The real server-everything, on loopback. Its environment is empty, since one of its tools returns it. */
export async function startEverything(
  transport: 'streamable-http' | 'sse',
): Promise<{ url: string; stop(): Promise<void> }> {
  const preload = `data:text/javascript,${encodeURIComponent(LOOPBACK_ONLY)}`;
  const child = spawn(
    process.execPath,
    ['--import', preload, officialServerScript('everything'), transport === 'sse' ? 'sse' : 'streamableHttp'],
    { env: {}, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] },
  );
  const exited = once(child, 'exit');
  const [port] = (await Promise.race([
    once(child, 'message'),
    exited.then(() => Promise.reject(new Error('server-everything exited before it listened'))),
  ])) as [number];
  return {
    url: `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}`,
    stop: async () => {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
