import { Injectable } from '@nestjs/common';
import { authorizationServerUrl, ToolgateError, type BrowserAnswer, type BrowserRequest } from '@toolgate/contracts';
import { hashToken } from '../platform/access/bearer-token';
import type { IssuerClient } from '../user-sign-in/issuer-clients';
import { UserSignIn } from '../user-sign-in/user-sign-in';
import type { Client } from './clients/client';
import { Clients } from './clients/clients';
import { describeRedirect, isLoopback, isSafeRedirect, matchesRedirect, redirectWith } from './clients/redirect-uris';
import { consentPage } from './consent-page';
import { SignInStore, type Authorization } from './grants/sign-in-store';
import { OAuthRefusal } from './oauth-refusal';
import { resourcePath } from './resource-path';

const PURPOSE = 'mcp';
const MAX_STATE_CHARS = 2000;

/** Where an answer goes, and what every answer carries. */
interface Return {
  redirectUri: string;
  fields: { iss: string; state?: string };
}

/** What waits while the user signs in. */
interface Waiting extends Omit<Authorization, 'redirectUri'>, Return {}

/** At least one. */
export type SignInIssuers = readonly [IssuerClient, ...IssuerClient[]];

/** The authorization endpoint: the user consents to one client, signs in at the issuer, and the client gets a code. */
@Injectable()
export class Authorizations {
  constructor(
    private readonly clients: Clients,
    private readonly signIn: UserSignIn,
    store: SignInStore,
  ) {
    signIn.onReturn(PURPOSE, {
      signedIn: async (user, data) => {
        const waiting = JSON.parse(data) as Waiting;
        return answer(waiting, { code: await store.create(user, waiting) });
      },
      refused: (data) => answer(JSON.parse(data) as Waiting, denied('The identity provider refused the sign-in.')),
    });
  }

  /** Consent is asked each time: an issuer that knows the browser would otherwise hand any client a code unseen. */
  ask(request: BrowserRequest, issuers: SignInIssuers): Promise<BrowserAnswer> {
    return this.checked(request, issuers, (client, waiting) => consentPage(request, client, waiting, issuers));
  }

  decide(request: BrowserRequest, issuers: SignInIssuers): Promise<BrowserAnswer> {
    const { visit, tenant, fields } = request;
    return this.checked(request, issuers, (_client, waiting) => {
      if (fields.decision !== 'allow') return answer(waiting, denied('The user did not allow it.'));
      return this.signIn.begin(visit, {
        tenant,
        issuer: fields.issuer ?? '',
        purpose: PURPOSE,
        data: JSON.stringify(waiting),
        optionalScopes: ['offline_access'],
      });
    });
  }

  /** Nothing goes to a redirect URI until it is known to be the client's. */
  private async checked(
    request: BrowserRequest,
    issuers: SignInIssuers,
    next: (client: Client, waiting: Waiting) => BrowserAnswer | Promise<BrowserAnswer>,
  ): Promise<BrowserAnswer> {
    const { visit, tenant, fields } = request;
    const client = await this.clients.find(tenant, issuers[0].client.allow, fields.client_id ?? '').catch((error) => {
      throw error instanceof OAuthRefusal ? new ToolgateError('invalid_request', error.message) : error;
    });
    const { state } = fields;
    if (state !== undefined && (state.length > MAX_STATE_CHARS || !/^[ -~]+$/.test(state))) {
      throw new ToolgateError('invalid_request', `'state' must be at most ${MAX_STATE_CHARS} ASCII characters.`);
    }
    const back: Return = {
      redirectUri: chooseRedirect(client, fields.redirect_uri),
      fields: { ...(state && { state }), iss: authorizationServerUrl(visit.gateway_url, tenant) },
    };
    const asked = readRequest(request);
    if (asked instanceof OAuthRefusal) return refuse(back, asked);
    const { id, name, url } = client;
    return next(client, { ...back, ...asked, client: { hash: hashToken(id), name, url } });
  }
}

function chooseRedirect({ redirectUris }: Client, asked: string | undefined): string {
  const uri = asked ?? (redirectUris.length === 1 ? redirectUris[0] : undefined) ?? '';
  if (isSafeRedirect(uri) && redirectUris.some((registered) => matchesRedirect(registered, uri))) return uri;
  throw new ToolgateError('invalid_request', "The 'redirect_uri' is not one that this client has registered.");
}

function readRequest(request: BrowserRequest): Omit<Authorization, 'client' | 'redirectUri'> | OAuthRefusal {
  const { visit, tenant, fields } = request;
  const { code_challenge: challenge = '' } = fields;
  if (fields.response_type !== 'code') {
    return new OAuthRefusal('unsupported_response_type', "The 'response_type' must be 'code'.");
  }
  if (fields.code_challenge_method !== 'S256' || !/^[\w-]{43}$/.test(challenge)) {
    return new OAuthRefusal('invalid_request', "PKCE is required, with the 'code_challenge_method' S256.");
  }
  if ((fields.response_mode ?? 'query') !== 'query' || fields.request || fields.request_uri) {
    return new OAuthRefusal('invalid_request', 'The request and its answer must be in the query.');
  }
  const resource = fields.resource === undefined ? null : resourcePath(fields.resource, visit.gateway_url, tenant);
  if (resource === undefined) {
    return new OAuthRefusal('invalid_target', "The 'resource' is not an MCP endpoint of this tenant at this address.");
  }
  return { challenge, resource, gatewayUrl: visit.gateway_url, namedRedirect: fields.redirect_uri !== undefined };
}

const denied = (reason: string): Record<string, string> => new OAuthRefusal('access_denied', reason).fields;

function answer({ redirectUri, fields }: Return, result: Record<string, string>): BrowserAnswer {
  return { kind: 'redirect', location: redirectWith(redirectUri, { ...result, ...fields }) };
}

/** Anyone can register any site, so a faulty request must not send a browser there without a click. */
function refuse(back: Return, refusal: OAuthRefusal): BrowserAnswer {
  const { redirectUri, fields } = back;
  if (isLoopback(redirectUri)) return answer(back, refusal.fields);
  return {
    kind: 'page',
    status: 400,
    title: "The app's request is faulty",
    facts: [['It came from', describeRedirect(redirectUri)]],
    paragraphs: [`${refusal.message} (${refusal.code})`],
    link: { label: 'Tell the app', url: redirectWith(redirectUri, { ...refusal.fields, ...fields }) },
  };
}
