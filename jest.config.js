import { readFileSync } from 'node:fs';

const readJson = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'));
const { paths } = readJson('tsconfig.base.json').compilerOptions;

/** Load, kills and installs, which `.ci/release` runs. */
const RELEASE_SUITES = '/(chaos|fairness|memory|rolling-restart|install|compose)\\.spec\\.ts$';

export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs'],
  testRegex: process.env.RELEASE_TESTS ? RELEASE_SUITES : '\\.spec\\.ts$',
  testPathIgnorePatterns: process.env.RELEASE_TESTS ? [] : [RELEASE_SUITES],
  testEnvironment: '<rootDir>/scripts/test-environment.js',
  // A worker keeps the modules and the async hooks of each suite that it has run, and slows down with them.
  workerIdleMemoryLimit: '400MB',
  testTimeout: 60_000,
  globalSetup: '<rootDir>/scripts/test-setup.js',
  globalTeardown: '<rootDir>/scripts/test-teardown.js',
  testSequencer: '<rootDir>/scripts/test-sequencer.js',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.[tj]s$': ['@swc/jest', { ...readJson('.swcrc'), swcrc: false }] },
  // Fastify require()s these ES modules, which Jest can do only from Node 24.
  transformIgnorePatterns: ['/node_modules/(?!(.*/)?(path-to-regexp|cookie|content-disposition)/)'],
  moduleNameMapper: Object.fromEntries(
    Object.entries(paths).map(([name, [file]]) => [`^${name}$`, `<rootDir>/${file}`]),
  ),
};
