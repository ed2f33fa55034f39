import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

function folderHolding(programs: readonly string[], extraFolders: readonly string[] = []): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...extraFolders];
  return folders.find((folder) => programs.every((program) => existsSync(join(folder, program))));
}

export function findPostgresFolder(): string | undefined {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a));
  return folderHolding(
    ['initdb', 'postgres'],
    newestFirst.map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
  );
}

export const findRedisFolder = (): string | undefined => folderHolding(['redis-server']);

export const findPgBouncerFolder = (): string | undefined => folderHolding(['pgbouncer'], ['/usr/sbin']);
