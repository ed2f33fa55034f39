import { useSyncExternalStore } from 'react';
import { PATH_PREFIX } from '../api/path-prefix';
import { hasDrafts } from '../form/open-drafts';

/** With the prefix, since two installations may share an origin. */
const NAME = `toolgate.token${PATH_PREFIX}`;
const changes = new EventTarget();

/** Whether this page has signed out or been refused. Signing in with a cookie loads the page anew. */
let signedOut = false;

/** Whether it was the server, and not the member, that ended the last session. */
let refused = false;

export const wasRefused = (): boolean => refused;

/** Whether the credential was refused while a draft was open. The page then stays, under a sign-in dialog. */
let ended = false;

function setEnded(value: boolean): void {
  ended = value;
  changes.dispatchEvent(new Event('ended'));
}

/** The member's token lasts as long as the tab. */
export const readToken = (): string | null => sessionStorage.getItem(NAME);

export function storeToken(token: string): void {
  refused = false;
  sessionStorage.setItem(NAME, token);
  changes.dispatchEvent(new Event('change'));
}

/** Drops the token, and stops counting on a cookie. */
export function forgetCredentials(): void {
  setEnded(false);
  if (signedOut && readToken() === null) return;
  signedOut = true;
  sessionStorage.removeItem(NAME);
  changes.dispatchEvent(new Event('change'));
}

/** For when the server refuses the credential. */
export function endSession(): void {
  if (hasDrafts()) return setEnded(true);
  refused ||= !signedOut || readToken() !== null;
  forgetCredentials();
}

/** Goes on with the same page, by a new token or, with null, a new cookie. */
export function resumeSession(token: string | null): void {
  if (token !== null) sessionStorage.setItem(NAME, token);
  setEnded(false);
}

function onEndedChange(listener: () => void): () => void {
  changes.addEventListener('ended', listener);
  return () => changes.removeEventListener('ended', listener);
}

export const useSessionEnded = (): boolean => useSyncExternalStore(onEndedChange, () => ended);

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
