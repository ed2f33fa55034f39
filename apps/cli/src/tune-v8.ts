import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // What survives in a server's young heap is too little to share out, and waking the helpers costs more CPU.
  '--no-parallel-scavenge',
  // A request's objects die with it. Under load V8 takes them for long-lived, and only a full collection frees them.
  '--no-allocation-site-pretenuring',
  // By default the heap may grow to four times what is live before it is collected.
  '--heap-growing-percent=30',
  // Optimises only the hot parts of the embedded Postgres. The compiler keeps the memory that it has once used.
  '--wasm-tiering-budget=100000000',
];

/** For a process that serves. It must come before the embedded database is loaded. */
export function tuneV8(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
