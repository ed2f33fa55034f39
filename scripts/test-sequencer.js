import TestSequencer from '@jest/test-sequencer';

/** Those that start their own servers come first, so that the shared Toolgates start late and idle for less time. */
const LONG = [/\/(policy|console|start-up|backup|upgrade|tutorial)\.spec\.ts$/, /\/(defaults|clients|loop)\.spec\.ts$/];

const rankOf = ({ path }) => [...LONG, /./].findIndex((pattern) => pattern.test(path));

/** With no earlier timings Jest starts small files last, and the long ones among them would leave a worker running alone. */
export default class LongFirst extends TestSequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
