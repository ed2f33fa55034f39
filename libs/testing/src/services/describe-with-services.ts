import { findPgBouncerFolder, findPostgresFolder, findRedisFolder } from './find-programs';

/** Jest's globals. The library is also used outside Jest, so it cannot import them. */
declare const describe: ((name: string, suite: () => void) => void) & { skip(name: string, suite: () => void): void };
declare const it: (name: string, test: () => void) => void;

interface Needs {
  /** The suite kills or pauses Postgres and Redis, so TEST_DATABASE_URL and TEST_REDIS_URL will not do. */
  own?: boolean;
  pgBouncer?: boolean;
}

/** The Debian packages that a suite with these needs still lacks. */
export function missingServices({ own = false, pgBouncer = false }: Needs = {}): string[] {
  const given = (variable: string): boolean => !own && Boolean(process.env[variable]);
  return [
    ...(findPostgresFolder() || given('TEST_DATABASE_URL') ? [] : ['postgresql']),
    ...(findRedisFolder() || given('TEST_REDIS_URL') ? [] : ['redis-server']),
    ...(!pgBouncer || findPgBouncerFolder() ? [] : ['pgbouncer']),
  ];
}

/**
 * A suite that is skipped while Debian packages are `missing`, or fails under CI=true. The name of a skipped one says
 * which they are, for scripts/skipped-reporter.js.
 */
export function describeWithPrograms(name: string, missing: string[], suite: () => void): void {
  if (missing.length === 0) return describe(name, suite);
  if (process.env.CI !== 'true') return describe.skip(`${name} [needs ${missing.join(' ')}]`, suite);
  it(name, () => {
    throw new Error(`"${name}" needs ${missing.join(' and ')}`);
  });
}

/** A suite that needs real Postgres and Redis. */
export function describeWithServices(name: string, suite: () => void, needs: Needs = {}): void {
  describeWithPrograms(name, missingServices(needs), suite);
}
