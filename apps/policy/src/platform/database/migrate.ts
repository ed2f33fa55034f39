import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SettingsError } from '@toolgate/contracts';
import pg, { type ClientBase } from 'pg';
import type { DatabaseUrl } from './database-url';
import { BEGIN, DURABLE_COMMIT } from './server-pool';

export interface Migration {
  name: string;
  sql: string;
}

/** With neither, the role's own `search_path` decides. */
export type WantedSchema = Pick<DatabaseUrl, 'schema' | 'searchPath'>;

/** Any number, the same in every release. */
const MIGRATION_LOCK = 7_406_481;

/** Prisma's own table, so that its tools understand this database. */
const CREATE_HISTORY = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;

export function shippedMigrations(): Migration[] {
  const folder = fileURLToPath(new URL('../../../../../prisma/migrations/', import.meta.url));
  return readdirSync(folder)
    .filter((name) => /^\d+_/.test(name))
    .sort()
    .map((name) => ({ name, sql: readFileSync(join(folder, name, 'migration.sql'), 'utf8').replaceAll('\r\n', '\n') }));
}

const checksumOf = ({ sql }: Migration): string => createHash('sha256').update(sql).digest('hex');

/**
 * Applies what is missing, all or nothing, and gives the schema that holds the tables. Replicas may start at once.
 * It is one transaction and sets nothing beyond that, so it works through a pooler.
 */
export async function migrate(
  client: ClientBase,
  migrations: readonly Migration[],
  wanted: WantedSchema = {},
): Promise<string> {
  await client.query(
    `${BEGIN}; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL timezone = 'UTC'`,
  );
  try {
    await client.query(
      `SELECT set_config('synchronous_commit', ${DURABLE_COMMIT}, true), pg_advisory_xact_lock(${MIGRATION_LOCK})`,
    );
    const schema = await enterSchema(client, wanted);
    await refuseToPassOver(client, schema);
    await client.query(CREATE_HISTORY);
    for (const migration of await unapplied(client, migrations)) {
      await client.query(migration.sql);
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), checksumOf(migration), migration.name],
      );
    }
    await client.query('COMMIT');
    return schema;
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  }
}

/** Leaves one schema on the path, so that no table of another is ever taken for Toolgate's. */
async function enterSchema(client: ClientBase, { schema, searchPath }: WantedSchema): Promise<string> {
  const path = schema === undefined ? searchPath : pg.escapeIdentifier(schema);
  if (path !== undefined) await client.query(`SELECT set_config('search_path', $1, true)`, [path]);
  const { rows } = await client.query(`SELECT current_schema() AS first, current_setting('search_path') AS tried`);
  const [{ first, tried }] = rows as [{ first: string | null; tried: string }];
  const name = first ?? schema;
  if (name === undefined) {
    throw new SettingsError(`DATABASE_URL: the search_path (${tried}) names no schema that this role can use`);
  }
  if (first === null) {
    await client.query(`CREATE SCHEMA ${path}`).catch(({ message }: Error) => {
      throw new SettingsError(`DATABASE_URL: this role can neither use nor create the schema ${path} (${message})`);
    });
  }
  await client.query(`SET LOCAL search_path = ${pg.escapeIdentifier(name)}`);
  return name;
}

/**
 * Release 0.1.0 kept its tables in `public` whatever the URL said, and an empty installation beside them would look like
 * a loss. They are told from a later release's by a table that came after it.
 */
async function refuseToPassOver(client: ClientBase, schema: string): Promise<void> {
  const { rowCount } = await client.query(`
    SELECT FROM pg_tables WHERE tablename IN ('audit_projections', 'run_answers') AND schemaname IN ('public', current_schema())
    HAVING array_agg(schemaname || '.' || tablename) = '{public.audit_projections}' AND current_schema() <> 'public'`);
  if (rowCount === 0) return;
  throw new SettingsError(
    `DATABASE_URL: Toolgate's tables are in the schema public, and not in ${schema}. Set ?schema=public to go on with them`,
  );
}

async function unapplied(client: ClientBase, migrations: readonly Migration[]): Promise<Migration[]> {
  const { rows } = await client.query<{ name: string; checksum: string }>(
    'SELECT migration_name AS name, checksum FROM _prisma_migrations WHERE rolled_back_at IS NULL',
  );
  for (const { name, checksum } of rows) {
    const shipped = migrations.find((migration) => migration.name === name);
    if (!shipped) {
      throw new SettingsError(
        `The database is from a newer release (migration ${name}). Upgrade, or restore a backup.`,
      );
    }
    if (checksumOf(shipped) !== checksum) {
      throw new SettingsError(`The database was made by another build: its migration ${name} differs from this one's.`);
    }
  }
  return migrations.filter(({ name }) => !rows.some((row) => row.name === name));
}
