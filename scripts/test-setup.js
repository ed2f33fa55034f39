import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Starts the holder of the Postgres and the Toolgates that suites share. */
export default async function setUp() {
  // Most processes end too soon to gain from V8's optimising compilers, which would take a third of their CPU.
  if (!process.env.RELEASE_TESTS) process.env.TEST_NODE_FLAGS = '--no-opt --liftoff-only --single-threaded-gc';
  const holder = fork('scripts/run-e2e.js', ['shared'], { execArgv: [] });
  const exited = once(holder, 'exit');
  const failed = exited.then(([code]) => Promise.reject(new Error(`The shared servers ended with ${code}`)));
  const [env] = await Promise.race([once(holder, 'message'), failed]);
  Object.assign(process.env, env);
  globalThis.stopSharedServers = () => (holder.disconnect(), exited);
}
