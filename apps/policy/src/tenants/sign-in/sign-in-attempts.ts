import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { BrowserCookies, type CookieKind } from '../../platform/access/browser-cookies';
import type { PendingSignIn } from '../../platform/identity/identity-providers';
import { SecretBox } from '../../platform/secrets/secret-box';

const NAME_PREFIX = 'toolgate_attempt_';
const ATTEMPT_SECONDS = 600;

/** Several tabs may each be on their way. More would let the cookies outgrow what a server reads. */
const MAX_PER_BROWSER = 3;

export interface SignInAttempt {
  pending: PendingSignIn;
  /** A digest of the `identityTerms` under which it began. */
  terms: string;
  /** A path of this app. */
  returnTo: string;
}

type Sealed = SignInAttempt & { version: 1; expiresAt: number };

/** `Lax`, since it must come along when the provider's site sends the browser back. */
const cookieNamed = (name: string): CookieKind => ({ name, sameSite: 'Lax', paths: ['/auth/v1'] });
const cookieFor = (state: string): CookieKind => cookieNamed(NAME_PREFIX + hash('sha256', state).slice(0, 8));
const contextOf = (state: string): string => `sign-in/attempts/${state}`;

/**
 * Keeps each sign-in that is under way in a sealed cookie. So only the browser that began one can finish it, on any
 * replica, and a stranger makes Toolgate store nothing.
 */
@Injectable()
export class SignInAttempts {
  constructor(
    private readonly box: SecretBox,
    private readonly cookies: BrowserCookies,
  ) {}

  keep(request: FastifyRequest, reply: FastifyReply, attempt: SignInAttempt): void {
    const earlier = [...this.cookies.read(request).keys()].filter((name) => name.startsWith(NAME_PREFIX));
    for (const name of earlier.slice(0, 1 - MAX_PER_BROWSER)) this.cookies.clear(reply, cookieNamed(name));
    const { state } = attempt.pending;
    const contents: Sealed = { ...attempt, version: 1, expiresAt: Date.now() + ATTEMPT_SECONDS * 1000 };
    const sealed = this.box.seal(JSON.stringify(contents), contextOf(state));
    this.cookies.set(reply, cookieFor(state), sealed.replace(/=+$/, ''), ATTEMPT_SECONDS);
  }

  /** Null unless this browser began the attempt, and in time. */
  take(request: FastifyRequest, reply: FastifyReply, state: string): SignInAttempt | null {
    const kind = cookieFor(state);
    const sealed = this.cookies.read(request).get(kind.name);
    if (sealed === undefined) return null;
    this.cookies.clear(reply, kind);
    try {
      const attempt = JSON.parse(this.box.open(sealed, contextOf(state))) as Sealed;
      return attempt.expiresAt > Date.now() ? attempt : null;
    } catch {
      return null;
    }
  }
}
