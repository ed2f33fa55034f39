import { hash } from 'node:crypto';
import type { RunScope } from '@toolgate/contracts';

/** Without `user`, it stands for every user of the key. */
export type AppScope = Omit<RunScope, 'user'> & { user?: string | null };

/** Hashes the parts as JSON, so any text is storable and a null user differs from every string. */
function digest(parts: readonly (string | null)[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64url');
}

/** Names a scope, or something within it. */
export function scopeDigest({ tenant, key, user, issuer }: RunScope, ...names: (string | null)[]): string {
  return digest([...(issuer === undefined ? ['user'] : ['verified user', issuer]), tenant, key, user, ...names]);
}

/** Names a key's asserted users together, or those of one issuer, or something within them. */
export function appDigest({ tenant, key, issuer }: AppScope, ...names: string[]): string {
  return digest([...(issuer === undefined ? ['app'] : ['verified app', issuer]), tenant, key, ...names]);
}

/** The scope's digest, or null if it stands for every user of the key. */
export function optionalScopeDigest({ user, ...app }: AppScope): string | null {
  return user === undefined ? null : scopeDigest({ ...app, user });
}
