import { describeWithServices } from '@toolgate/testing';
import { DIST, runProgram } from '../harness';

const TIMEOUT_MS = 600_000;

describeWithServices(
  'a short chaos run',
  () => {
    it(
      'is clean',
      async () => {
        const command = [
          process.execPath,
          'scripts/run-e2e.js',
          'chaos',
          '--turns=400',
          '--passes=1',
          '--clients=8',
          '--keys',
        ];
        const { code, stdout, stderr } = await runProgram(command, {
          env: { TOOLGATE_DIST: DIST },
          timeout: TIMEOUT_MS,
        });
        expect(stderr + stdout).toMatch(/\nClean\n$/);
        expect(code).toBe(0);
      },
      TIMEOUT_MS,
    );
  },
  { own: true, pgBouncer: true },
);
