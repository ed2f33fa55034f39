import TestSequencer from '@jest/test-sequencer';

const LONG = /\/(policy|defaults|clients|console|start-up|loop|backup|upgrade)\.spec\.ts$/;

/** With no earlier timings Jest starts small files last, and these would leave one worker running alone. */
export default class LongFirst extends TestSequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => LONG.test(b.path) - LONG.test(a.path));
  }
}
