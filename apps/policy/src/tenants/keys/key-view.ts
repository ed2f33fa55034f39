import type { Key } from '@toolgate/contracts';
import type { Key as KeyRow } from '../../generated/client';

export function keyView({ id, name, settings, expires_at, created_at }: KeyRow): Key {
  return {
    id,
    name,
    models: null,
    require_user_token: false,
    ...(settings as Pick<Key, 'tools' | 'attach' | 'context'>),
    expires_at: expires_at?.toISOString() ?? null,
    created_at: created_at.toISOString(),
  };
}
