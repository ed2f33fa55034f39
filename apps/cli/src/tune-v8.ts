import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // Few young objects survive in a server, so waking threads to copy them in parallel costs more CPU than it saves.
  '--no-parallel-scavenge',
  // A request's objects die with it. Under load V8 takes them for long-lived, and only a full collection frees them.
  '--no-allocation-site-pretenuring',
  // By default the heap may grow to four times what is live before it is collected. Each collection marks the
  // server's own 90 MB anew, so a much lower figure costs a turn with a long history a tenth of its CPU.
  '--heap-growing-percent=60',
  // Optimises only the hot parts of the embedded Postgres. The compiler keeps the memory that it has once used.
  '--wasm-tiering-budget=100000000',
];

/** Sets V8's flags for a serving process. Call it before the embedded database is loaded. */
export function tuneV8(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
