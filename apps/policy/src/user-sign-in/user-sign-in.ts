import { Injectable } from '@nestjs/common';
import {
  PENDING_SIGN_IN_SECONDS,
  SIGN_IN_CALLBACK_PATH,
  ToolgateError,
  type BrowserAnswer,
  type UserSignInPort,
  type Visit,
} from '@toolgate/contracts';
import { IdentityProviderError } from '../platform/identity/identity-provider-error';
import { IdentityProviders, type PendingSignIn } from '../platform/identity/identity-providers';
import { SecretBox } from '../platform/secrets/secret-box';
import { IssuerClients, type IssuerClient } from './issuer-clients';
import { signedInUser, type SignedInUser } from './signed-in-user';

const CONTEXT = 'pending-sign-in/1';

/** Browsers drop a cookie of over 4096 bytes, with its name. */
const MAX_SEALED_CHARS = 3900;

export interface SignInRequest {
  tenant: string;
  /** The issuer's name. */
  issuer: string;
  /** Names the `Continuation`. */
  purpose: string;
  /** Handed to it, unseen and unchanged by the browser. About 2,000 characters fit. */
  data: string;
  /** Asked for if the issuer lists them. */
  optionalScopes?: readonly string[];
}

/** What follows a sign-in. */
export interface Continuation {
  signedIn(user: SignedInUser, data: string, visit: Visit): Promise<BrowserAnswer>;
  /** The issuer, or the user there, said no. Without this, the browser is shown an error. */
  refused?(data: string, visit: Visit): BrowserAnswer;
}

interface Pending extends Omit<SignInRequest, 'optionalScopes'> {
  binding: string;
  browser: string;
  /** Milliseconds since the epoch. */
  expiresAt: number;
  request: PendingSignIn;
}

/** Has a browser's user sign in at a tenant's issuer, and come back to any gateway. It stores nothing. */
@Injectable()
export class UserSignIn implements UserSignInPort {
  private readonly continuations = new Map<string, Continuation>();

  constructor(
    private readonly issuers: IssuerClients,
    private readonly providers: IdentityProviders,
    private readonly box: SecretBox,
  ) {}

  /** Call it from a constructor, so that every replica knows the purpose. */
  onReturn(purpose: string, continuation: Continuation): void {
    this.continuations.set(purpose, continuation);
  }

  /** Answers with the redirect to the issuer. Throws if that is gone, or has no `client_id`. */
  async begin(visit: Visit, { optionalScopes, ...asked }: SignInRequest): Promise<BrowserAnswer> {
    const { client, binding } = await this.require(asked);
    const redirectUri = visit.gateway_url + SIGN_IN_CALLBACK_PATH;
    const { url, pending: request } = await this.providers.beginSignIn(client, { redirectUri, optionalScopes });
    const expiresAt = Date.now() + PENDING_SIGN_IN_SECONDS * 1000;
    const pending: Pending = { ...asked, binding, browser: visit.browser, expiresAt, request };
    const sealed = this.box.seal(JSON.stringify(pending), CONTEXT);
    if (sealed.length > MAX_SEALED_CHARS) throw new ToolgateError('invalid_request', 'This sign-in is too long.');
    return { kind: 'redirect', location: url, pending: { state: request.state, sealed } };
  }

  callback: UserSignInPort['callback'] = async ({ visit, query, sealed }) => {
    const pending = this.open(sealed);
    const continuation = pending && this.continuations.get(pending.purpose);
    if (!continuation || pending.browser !== visit.browser || pending.expiresAt < Date.now()) throw startAgain();
    const issuer = await this.require(pending);
    if (issuer.binding !== pending.binding) throw startAgain();
    const { user_claim, groups_claim } = issuer.policy;
    const answer = await this.providers
      .finishSignIn(issuer.client, pending.request, new URLSearchParams(query), [user_claim, groups_claim])
      .catch((error: unknown) => {
        const isRefusal = error instanceof IdentityProviderError && error.oauthCode === 'access_denied';
        if (isRefusal && continuation.refused) return continuation.refused(pending.data, visit);
        throw error;
      });
    return 'kind' in answer ? answer : continuation.signedIn(signedInUser(issuer, answer), pending.data, visit);
  };

  private async require({ tenant, issuer }: Pick<SignInRequest, 'tenant' | 'issuer'>): Promise<IssuerClient> {
    const found = await this.issuers.find(tenant, issuer);
    if (found) return found;
    throw new ToolgateError('not_found', "Nobody can sign in at this issuer: it is gone, or has no 'client_id'.");
  }

  private open(sealed: string): Pending | undefined {
    try {
      return JSON.parse(this.box.open(sealed, CONTEXT)) as Pending;
    } catch {
      return undefined;
    }
  }
}

function startAgain(): ToolgateError {
  return new ToolgateError('invalid_request', 'This sign-in is over, or began in another browser. Start again.');
}
