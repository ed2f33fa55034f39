import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Starts the holder of the Postgres and the Toolgates that suites share. */
export default async function setUp() {
  const holder = fork('scripts/run-e2e.js', ['shared'], { execArgv: [] });
  const exited = once(holder, 'exit');
  const failed = exited.then(([code]) => Promise.reject(new Error(`The shared servers ended with ${code}`)));
  const [env] = await Promise.race([once(holder, 'message'), failed]);
  Object.assign(process.env, env);
  globalThis.stopSharedServers = () => (holder.disconnect(), exited);
}
