import { invalidField } from '@toolgate/contracts';

/** Throws a 400 for a new key or member that could never be used. An existing one may be ended by a past time. */
export function requireUnexpired({ expires_at }: { expires_at: string | null }): void {
  if (expires_at !== null && Date.parse(expires_at) <= Date.now()) {
    throw invalidField('expires_at', 'is in the past. Give a time in the future');
  }
}
