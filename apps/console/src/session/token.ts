import { useSyncExternalStore } from 'react';

const NAME = 'toolgate.token';
const changes = new EventTarget();

/** The member's token lasts as long as the tab. */
export const readToken = (): string | null => sessionStorage.getItem(NAME);

export function storeToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(NAME);
  else sessionStorage.setItem(NAME, token);
  changes.dispatchEvent(new Event('change'));
}

export function onTokenChange(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
}

export const useToken = (): string | null => useSyncExternalStore(onTokenChange, readToken);
