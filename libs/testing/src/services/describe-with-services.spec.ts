import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { jest } from '@jest/globals';
import { describeWithPrograms } from '..';

it('ends a run with the tests that lacked a program, and one command that installs them all', async () => {
  const skip = jest.spyOn(describe, 'skip').mockImplementation(() => {});
  const env = jest.replaceProperty(process, 'env', { ...process.env, CI: '' });
  describeWithPrograms('a cluster', ['redis-server', 'postgresql'], () => {});
  describeWithPrograms('a pooler', ['postgresql', 'pgbouncer'], () => {});
  const [cluster, pooler] = skip.mock.calls.map(([name]) => name);
  env.restore();
  skip.mockRestore();

  const file = (testFilePath: string, ...suites: unknown[]) => ({
    testFilePath,
    testResults: suites.map((name) => ({ ancestorTitles: ['outer', name] })),
  });
  const testResults = [file('b.spec.ts', pooler), file('a.spec.ts', cluster, 'ran', cluster), file('c.spec.ts', 'ran')];
  const script = `import Reporter from './scripts/skipped-reporter.js';
    new Reporter().onRunComplete(null, ${JSON.stringify({ testResults })});
    console.error('Ran all test suites.');`;
  const { stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script]);
  expect(stderr).toBe(`Ran all test suites.

These tests were SKIPPED, because a program is not installed:
  a.spec.ts: 2 of 3 (redis-server, postgresql)
  b.spec.ts: 1 of 1 (postgresql, pgbouncer)
To run them, on Debian:
  sudo apt-get install pgbouncer postgresql redis-server
`);
});
