import type { Key } from '@toolgate/contracts';
import type { Key as KeyRow } from '../../generated/client';

/** A key as the log shows it: without what changes by use. */
export function keyRecord({ id, name, prefix, settings, expires_at, created_at }: KeyRow): Omit<Key, 'last_used_at'> {
  return {
    id,
    name,
    prefix,
    models: null,
    require_user_token: false,
    ...(settings as Pick<Key, 'tools' | 'attach' | 'context'>),
    expires_at: expires_at?.toISOString() ?? null,
    created_at: created_at.toISOString(),
  };
}

export function keyView(row: KeyRow): Key {
  return { ...keyRecord(row), last_used_at: row.last_used_at?.toISOString() ?? null };
}
