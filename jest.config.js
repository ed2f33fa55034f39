import { readFileSync } from 'node:fs';

const readJson = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'));
const { paths } = readJson('tsconfig.base.json').compilerOptions;

/** Load, kills and installs, which `.ci/release` runs. */
const RELEASE_SUITES = '/(chaos|fairness|memory|rolling-restart|install|compose|helm|image)\\.spec\\.ts$';

export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs'],
  testRegex: process.env.RELEASE_TESTS ? RELEASE_SUITES : '\\.spec\\.ts$',
  testPathIgnorePatterns: process.env.RELEASE_TESTS ? [] : [RELEASE_SUITES],
  testEnvironment: '<rootDir>/scripts/test-environment.js',
  runtime: '<rootDir>/scripts/test-runtime.js',
  // What a suite leaves running stays in its worker, and a large process is slow to fork.
  workerIdleMemoryLimit: '500MB',
  testTimeout: 60_000,
  globalSetup: '<rootDir>/scripts/test-setup.js',
  globalTeardown: '<rootDir>/scripts/test-teardown.js',
  testSequencer: '<rootDir>/scripts/test-sequencer.js',
  reporters: ['default', '<rootDir>/scripts/skipped-reporter.js'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { ...readJson('.swcrc'), swcrc: false }] },
  moduleNameMapper: Object.fromEntries(
    Object.entries(paths).map(([name, [file]]) => [`^${name}$`, `<rootDir>/${file}`]),
  ),
};
