import { hash } from 'node:crypto';
import type { RunScope } from '@toolgate/contracts';

/** Without `user`, it stands for every user of the key. */
export type AppScope = Omit<RunScope, 'user'> & { user?: string | null };

/** Hashes the parts as JSON, so any text is storable and a null user differs from every string. */
function digest(parts: readonly (string | null)[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64url');
}

/** Names a scope, or something within it. */
export function scopeDigest({ tenant, key, user }: RunScope, ...names: (string | null)[]): string {
  return digest(['user', tenant, key, user, ...names]);
}

/** Names a key's scopes together, or something within them. */
export function appDigest({ tenant, key }: AppScope, ...names: string[]): string {
  return digest(['app', tenant, key, ...names]);
}

/** The scope's digest, or null if it stands for every user of the key. */
export function optionalScopeDigest({ tenant, key, user }: AppScope): string | null {
  return user === undefined ? null : scopeDigest({ tenant, key, user });
}
