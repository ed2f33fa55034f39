import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { ToolgateError, type SignInSettings } from '@toolgate/contracts';
import { ConfigChanges } from '../../changes/config-changes';
import { authorOf } from '../../changes/current-author';
import { IdentityProviderError } from '../../platform/identity/identity-provider-error';
import { IdentityProviders, type SignedIn } from '../../platform/identity/identity-providers';
import { MemberSessions } from './member-sessions';
import { admittedPerson, memberIdOf } from './read-claims';
import type { SignInAttempt } from './sign-in-attempts';
import { clientOf, identityTerms, type SignInConfig } from './sign-in-config';
import { SignInStore } from './sign-in-store';

/** Anyone can come back with a made-up code, so only this many are put to the provider at once. */
const MAX_OPEN_EXCHANGES = 64;

interface Start {
  redirectUri: string;
  returnTo: string;
  /** Has the provider ask who is signing in, even if it knows. */
  prompt?: string;
}

/** The two halves of a sign-in, on either side of the visit to the identity provider. */
@Injectable()
export class SignInFlow {
  private openExchanges = 0;

  constructor(
    private readonly store: SignInStore,
    private readonly providers: IdentityProviders,
    private readonly sessions: MemberSessions,
    private readonly changes: ConfigChanges,
  ) {}

  async begin({ redirectUri, returnTo, prompt }: Start): Promise<{ url: string; attempt: SignInAttempt }> {
    const { body: config } = await this.store.require();
    const { url, pending } = await this.providers.beginSignIn(clientOf(config), {
      redirectUri,
      scope: config.scope,
      optionalScopes: [config.groups_claim],
      parameters: prompt ? { prompt } : {},
    });
    return { url, attempt: { pending, terms: termsOf(config), returnTo } };
  }

  /** Begins a session, and gives its cookie and length. */
  async finish(attempt: SignInAttempt, query: URLSearchParams): Promise<{ cookie: string; seconds: number }> {
    const { body: config } = await this.store.require();
    requireSameTerms(attempt, config);
    const { claims } = await this.exchange(config, attempt, query);
    const person = admittedPerson(claims, config);
    const id = memberIdOf(claims.iss, claims.sub);
    return this.changes.apply(authorOf({ id, name: person.name }), async (change) => {
      // The settings may have changed while the provider was asked.
      const { body: current } = await this.store.require(change.tx);
      requireSameTerms(attempt, current);
      const cookie = await this.sessions.begin(change, id, admittedPerson(person.claims, current), current);
      return { cookie, seconds: current.session_seconds };
    });
  }

  private async exchange(config: SignInConfig, attempt: SignInAttempt, query: URLSearchParams): Promise<SignedIn> {
    if (this.openExchanges >= MAX_OPEN_EXCHANGES) {
      throw new ToolgateError('rate_limited', 'Too many sign-ins are under way.', { retryAfterSeconds: 1 });
    }
    this.openExchanges++;
    try {
      return await this.providers.finishSignIn(clientOf(config), attempt.pending, query, [
        config.groups_claim,
        'email',
      ]);
    } catch (error) {
      if (!(error instanceof IdentityProviderError) || error.oauthCode !== 'access_denied') throw error;
      throw new ToolgateError('forbidden', 'The identity provider refused the sign-in, or it was cancelled.');
    } finally {
      this.openExchanges--;
    }
  }
}

const termsOf = (settings: SignInSettings): string => hash('sha256', identityTerms(settings), 'base64url');

/** One provider's code is never sent to another. */
function requireSameTerms(attempt: SignInAttempt, settings: SignInSettings): void {
  if (attempt.terms === termsOf(settings)) return;
  throw new ToolgateError('conflict', 'The settings of single sign-on changed during this sign-in. Begin it again.');
}
