import { newId, type RestoreCause } from '@toolgate/contracts';
import { Prisma, type Transaction } from '../../platform/database/database';
import { birthOf } from './place-file';

/**
 * Identifies the physical `place` row by its database, its table and the transaction that wrote it. A restart, a
 * failover and `pg_upgrade` keep all three ids. Loading a dump writes the row in another transaction.
 */
const storageOf = (transaction: Prisma.Sql): Prisma.Sql => Prisma.sql`concat_ws(' ',
  (SELECT oid FROM pg_database WHERE datname = current_database()), 'place'::regclass::oid, ${transaction})`;

/**
 * Whether the database was loaded from a dump, or its folder copied, since it recorded its place. Null if neither, or
 * if no place is recorded.
 */
export async function detectMove(sql: Transaction, folder: string | null): Promise<RestoreCause | null> {
  const [place] = await sql.$queryRaw<{ loaded: boolean; file: string | null; file_birth: string | null }[]>`
    SELECT storage <> ${storageOf(Prisma.sql`place.xmin`)} AS loaded, file, file_birth FROM place`;
  if (!place) return null;
  if (place.loaded) return 'dump_loaded';
  if (folder === null || place.file === null) return null;
  return (await birthOf(folder, place.file)) === place.file_birth ? null : 'folder_copied';
}

/** The only way to write the row, since any other write would look like a loaded dump. */
export async function recordPlace(tx: Transaction, file: { name: string; birth: string | null } | null): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO place (id, installation, storage, file, file_birth)
    VALUES (1, ${newId('ins')}, ${storageOf(Prisma.sql`pg_current_xact_id()::xid`)}, ${file?.name ?? null}, ${file?.birth ?? null})
    ON CONFLICT (id) DO UPDATE SET storage = excluded.storage, file = excluded.file, file_birth = excluded.file_birth`;
}
