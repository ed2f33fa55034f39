import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import globals from 'globals';
import ts from 'typescript-eslint';
import { folderOrder } from './scripts/folder-order.js';

/** A lib may import only the libs before it. */
const layers = [
  'exact-json',
  'group-commit',
  'contracts',
  'conversation',
  'naming',
  'decision',
  'tool-search',
  'audit-chain',
  'telemetry',
  'egress',
  'mcp-transport',
  'discovery',
  'openapi',
  'tool-call',
  'providers',
  'runs',
].map((name) => `lib:${name}`);

/** In each of these, a folder may import only the folders before it. */
const trees = {
  'apps/policy/src':
    'generated platform audit changes issuers user-sign-in mcp-sign-ins webhooks sinks spending runs slack sources tenants erasure internal console app',
  'apps/gateway/src': 'platform policy-link auth http apis openapi app',
  'libs/tool-call/src': 'content context sources call toolset',
  'libs/runs/src': 'ports journal loop history run',
};
const apis = {
  tree: 'apps/gateway/src/apis',
  order: ['shared'],
  apart: 'chat responses messages mcp embeddings models runs connections sign-in'.split(' '),
};

const planePackages = ['@nestjs/*', 'fastify', '@fastify/*', '@prisma/*', 'pg', 'ioredis', 'bullmq'];
const testFiles = ['**/*.spec.ts', '**/*.cases.ts', '**/*.fixture.ts'];
const tests = [...testFiles, 'apps/e2e/**'];

const ordered = (rule, options) => ({
  files: [`${options.tree}/**/*.ts`],
  ignores: tests,
  rules: { [`toolgate/${rule}`]: ['error', options] },
});

const boundaries = (allow) => ({
  '@nx/enforce-module-boundaries': [
    'error',
    {
      allow,
      depConstraints: [
        ...layers.map((sourceTag, index) => ({
          sourceTag,
          onlyDependOnLibsWithTags: layers.slice(0, index),
          bannedExternalImports: planePackages,
        })),
        { sourceTag: 'lib:testing', onlyDependOnLibsWithTags: ['lib:exact-json', 'lib:contracts'] },
        { sourceTag: 'lib:server', onlyDependOnLibsWithTags: layers, bannedExternalImports: ['@prisma/*', 'pg'] },
        {
          sourceTag: 'app:gateway',
          onlyDependOnLibsWithTags: [...layers, 'lib:server'],
          bannedExternalImports: ['@prisma/*', 'pg'],
        },
        { sourceTag: 'app:policy', onlyDependOnLibsWithTags: [...layers, 'lib:server'] },
        { sourceTag: 'app:console', onlyDependOnLibsWithTags: ['lib:exact-json', 'lib:contracts'] },
        { sourceTag: 'app:cli', onlyDependOnLibsWithTags: [...layers, 'example'] },
        { sourceTag: 'app:e2e', onlyDependOnLibsWithTags: ['*'] },
        { sourceTag: 'lib:client', onlyDependOnLibsWithTags: [] },
        { sourceTag: 'example', onlyDependOnLibsWithTags: [] },
      ],
    },
  ],
});

export default ts.config(
  { ignores: ['**/dist/', '.nx/', '.toolgate/', 'apps/policy/src/generated/'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    plugins: { '@nx': nx, toolgate: { rules: { 'folder-order': folderOrder, 'api-order': folderOrder } } },
  },
  ...Object.entries(trees).map(([tree, order]) => ordered('folder-order', { tree, order: order.split(' ') })),
  ordered('api-order', apis),
  { files: ['apps/**', 'libs/**', 'examples/**'].map((folder) => `${folder}/*.{ts,tsx}`), rules: boundaries([]) },
  { files: ['apps/cli/**/*.ts'], rules: boundaries(['@toolgate/gateway', '@toolgate/policy']) },
  // The rules that need types are in .oxlintrc.json, since oxlint runs them in a tenth of the time.
  {
    files: ['**/*.{ts,tsx}'],
    ignores: tests,
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] } },
  { files: testFiles, rules: boundaries(['@toolgate/testing']) },
  {
    files: ['apps/gateway/**/*.spec.ts', 'apps/e2e/src/engine/*.ts'],
    rules: boundaries(['@toolgate/testing', '@toolgate/policy']),
  },
  // The conformance suite judges parts that their projects do not export.
  { files: ['apps/e2e/src/conformance/client-driver.fixture.ts'], rules: { '@nx/enforce-module-boundaries': 'off' } },
  { files: tests, languageOptions: { globals: globals.jest }, rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);
