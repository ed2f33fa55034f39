import type { Environment } from '@toolgate/contracts';
import { CommandError } from './command-error';

/** Half a cluster is refused: running embedded instead would keep data where the operator does not expect it. */
export function isClustered(env: Environment): boolean {
  const database = Boolean(env.DATABASE_URL?.trim());
  if (database === Boolean(env.REDIS_URL?.trim())) return database;
  const [given, missing] = database ? ['DATABASE_URL', 'REDIS_URL'] : ['REDIS_URL', 'DATABASE_URL'];
  throw new CommandError(`${missing}: is required when ${given} is set. Set both for a cluster, or neither.`);
}
