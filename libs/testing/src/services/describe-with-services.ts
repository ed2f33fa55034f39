import { findPostgresFolder, findRedisFolder } from './find-programs';

/** Jest's globals. The library is also used outside Jest, so it cannot import them. */
declare const describe: ((name: string, suite: () => void) => void) & { skip(name: string, suite: () => void): void };
declare const it: (name: string, test: () => void) => void;

export function missingServices(own = false): string[] {
  const need = (program: string, folder: string | undefined, variable: string): string[] =>
    folder || (!own && process.env[variable]) ? [] : [own ? program : `${program} (or ${variable})`];
  return [
    ...need('Postgres', findPostgresFolder(), 'TEST_DATABASE_URL'),
    ...need('Redis', findRedisFolder(), 'TEST_REDIS_URL'),
  ];
}

/**
 * A suite that needs real Postgres and Redis. Without them it is skipped with a warning, or fails under CI=true.
 * With `own`, it kills or pauses them, so TEST_DATABASE_URL and TEST_REDIS_URL will not do.
 */
export function describeWithServices(name: string, suite: () => void, { own = false } = {}): void {
  const missing = missingServices(own);
  if (missing.length === 0) return describe(name, suite);

  const reason = `"${name}" needs ${missing.join(' and ')}`;
  if (process.env.CI === 'true') {
    return it(name, () => {
      throw new Error(reason);
    });
  }
  const rule = '!'.repeat(80);
  process.stderr.write(`\n${rule}\nSKIPPED: ${reason}.\n${rule}\n\n`);
  describe.skip(name, suite);
}
