import { useSyncExternalStore } from 'react';

const NAME = 'toolgate.token';
const changes = new EventTarget();

/** Whether this page has signed out or been refused. Signing in with a cookie loads the page anew. */
let signedOut = false;

/** The member's token lasts as long as the tab. */
export const readToken = (): string | null => sessionStorage.getItem(NAME);

export function storeToken(token: string): void {
  sessionStorage.setItem(NAME, token);
  changes.dispatchEvent(new Event('change'));
}

/** Drops the token, and stops counting on a cookie. */
export function forgetCredentials(): void {
  if (signedOut && readToken() === null) return;
  signedOut = true;
  sessionStorage.removeItem(NAME);
  changes.dispatchEvent(new Event('change'));
}

export function onTokenChange(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
}

export type Credential = 'token' | 'cookie, if any' | 'none';

export function useCredential(): Credential {
  return useSyncExternalStore(onTokenChange, () =>
    readToken() !== null ? 'token' : signedOut ? 'none' : 'cookie, if any',
  );
}
