import { Injectable } from '@nestjs/common';
import type { Credentials } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { decodeJwt, type JWTPayload } from 'jose';
import { IdentityProviderError } from '../../../platform/identity/identity-provider-error';
import { IdentityProviders } from '../../../platform/identity/identity-providers';
import { IssuerClients } from '../../../user-sign-in/issuer-clients';
import { toAccessToken, type AccessToken } from '../current-grant';
import { OAuthGrants } from '../oauth-grants';
import type { StoredSource } from '../oauth-sealing';
import { OAuthStore } from '../oauth-store';
import { exchangeIdToken, exchangeToken, type ProviderGrant, type SubjectToken } from '../protocol/exchange-token';
import { oauthFailure, oauthProblem } from '../protocol/oauth-failure';
import { KnownTerms } from './known-terms';

type Request = Omit<Parameters<Credentials['exchangeToken']>[0], 'subject'> & {
  /** An operator's own token comes with no issuer's name. */
  subject: SubjectToken & { issuer?: string };
};

/** Turns a user's token into one for a source. It keeps neither. */
@Injectable()
export class TokenExchanges {
  constructor(
    private readonly sources: OAuthStore,
    private readonly grants: OAuthGrants,
    private readonly terms: KnownTerms,
    private readonly issuers: IssuerClients,
    private readonly providers: IdentityProviders,
    private readonly egress: Egress,
  ) {}

  async exchange(request: Request): Promise<AccessToken> {
    const { subject } = request;
    const source = await this.sources.sourceAsAsked(request, 'exchange');
    const terms = await this.terms.of(source, null, () => this.grants.client(source).exchangeTerms());
    const askProvider = source.oauth.grant_type === 'id_jag' && (await this.providerOf(source, subject));
    try {
      const { tokens, style } = await (askProvider
        ? exchangeIdToken(this.egress, source, terms, { idToken: subject.token, askProvider })
        : exchangeToken(this.egress, source, terms, subject));
      if (tokens.access === subject.token)
        throw oauthProblem("the authorization server gave the user's own token back");
      // The next user's exchange is spared the tries.
      terms.style = style;
      return toAccessToken(tokens);
    } catch (error) {
      throw oauthFailure(source.label, error);
    }
  }

  /** A provider takes an ID token only from the client that it was issued to. */
  private async providerOf({ tenant, label }: StoredSource, subject: Request['subject']): Promise<ProviderGrant> {
    const { iss, aud } = claimsOf(subject.token);
    const found = (await this.issuers.of(tenant)).clients.find(
      ({ policy, client }) =>
        (subject.issuer === undefined ? policy.issuer === iss : policy.name === subject.issuer) &&
        [aud].flat().includes(client.clientId),
    );
    if (!found) {
      const problem = "it needs an ID token that was issued to the issuer's client_id, and the user's token is not one";
      throw oauthFailure(label, oauthProblem(problem));
    }
    return (grantType, parameters) =>
      this.providers.grant(found.client, grantType, parameters).catch((error: unknown) => {
        throw oauthProblem(`at the identity provider, ${IdentityProviderError.from(error).problem}`);
      });
  }
}

function claimsOf(token: string): JWTPayload {
  try {
    return decodeJwt(token);
  } catch {
    return {};
  }
}
