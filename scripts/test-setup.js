import { fork } from 'node:child_process';
import { once } from 'node:events';

/**
 * V8's flags for the processes of a test run, which trade memory for CPU. None runs the embedded database for long enough
 * to gain from optimising its WebAssembly.
 */
const FLAGS = [
  '--liftoff-only',
  '--wasm-lazy-validation',
  '--single-threaded-gc',
  '--no-turbo-inlining',
  '--no-flush-bytecode',
  '--min-semi-space-size=32',
  '--max-semi-space-size=32',
  '--initial-old-space-size=256',
];

/** Starts the holder of the Postgres and the Toolgates that suites share. */
export default async function setUp() {
  if (!process.env.RELEASE_TESTS) {
    // Jest's workers inherit these.
    process.execArgv.push(...FLAGS);
    // Most other processes end too soon to gain from optimising their JavaScript, either.
    process.env.TEST_NODE_FLAGS = [...FLAGS, '--no-opt'].join(' ');
  }
  const holder = fork('scripts/run-e2e.js', ['shared'], { execArgv: ['--no-opt'] });
  const exited = once(holder, 'exit');
  const failed = exited.then(([code]) => Promise.reject(new Error(`The shared servers ended with ${code}`)));
  const [env] = await Promise.race([once(holder, 'message'), failed]);
  Object.assign(process.env, env);
  globalThis.stopSharedServers = () => (holder.disconnect(), exited);
}
