import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { SignJWT } from 'jose';
import type { ClientMetadata, Configuration, default as Provider } from 'oidc-provider';

/** A user's claims. `sub` is the user's key, and `email` is by default that key at example.com, verified. */
export type UserClaims = { groups?: string[] } & Record<string, unknown>;

export interface IdentityProviderOptions {
  users?: Record<string, UserClaims>;
  /** False leaves all but `sub` to the userinfo endpoint, as Okta does. */
  claimsInIdToken?: boolean;
  /** Replaces settings of `oidc-provider`. */
  configuration?: Configuration;
}

export interface IdentityProvider {
  issuer: string;
  /** A change applies to the next sign-in or refresh. */
  users: Record<string, UserClaims>;
  /** The path of every request. */
  requests: string[];
  /** While true, every request is answered with 503. */
  down: boolean;
  /** For `registerGrantType`, and for events. */
  provider: Provider;
  addClient(
    redirectUri: string,
    metadata?: Partial<ClientMetadata>,
  ): Promise<{ client_id: string; client_secret: string }>;
  /**
   * Does what a new browser would with an authorization URL. Gives the URL that it is sent back to, without opening
   * it. A real browser fills the field "User" and presses "Sign in".
   */
  signIn(authorizationUrl: string, user: string): Promise<URL>;
  /** A JWT for the user, signed with the provider's key and good for an hour. */
  token(user: string, audience: string, claims?: object): Promise<string>;
  stop(): Promise<unknown>;
}

const LOGIN_PAGE = `<!doctype html><html lang="en"><title>Identity provider</title><link rel="icon" href="data:,">
<form method="post"><label>User<input name="user"></label><button>Sign in</button></form></html>`;

const PROFILE_CLAIMS = 'name preferred_username upn oid hd roles realm_access _claim_names hasgroups'.split(' ');

/** A real OpenID provider on loopback. It demands PKCE, asks for no password or consent, and rotates refresh tokens. */
export async function startIdentityProvider(options: IdentityProviderOptions = {}): Promise<IdentityProvider> {
  const { default: OidcProvider } = await import('oidc-provider');
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const issuer = `http://127.0.0.1:${port}`;
  const users = options.users ?? {};
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const kid = randomUUID();
  const claimsOf = (sub: string): UserClaims => ({ email: `${sub}@example.com`, email_verified: true, ...users[sub] });

  const provider = new OidcProvider(issuer, {
    jwks: { keys: [{ ...privateKey.export({ format: 'jwk' }), kid }] },
    // A browser shares cookies among the ports of a host.
    cookies: { keys: [randomUUID()], names: { session: `idp_${port}` } },
    claims: { openid: ['sub'], email: ['email', 'email_verified'], profile: PROFILE_CLAIMS, groups: ['groups'] },
    conformIdTokenClaims: options.claimsInIdToken === false,
    findAccount: (_context, sub) => users[sub] && { accountId: sub, claims: () => ({ ...claimsOf(sub), sub }) },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    ttl: { AccessToken: 3600, IdToken: 3600, RefreshToken: 3600, Grant: 3600, Interaction: 600, Session: 3600 },
    renderError: (context, out) => void (context.body = out),
    ...options.configuration,
  });

  const idp: IdentityProvider = {
    issuer,
    users,
    requests: [],
    down: false,
    provider,
    async addClient(redirectUri, metadata) {
      const client = { client_id: `client-${randomUUID()}`, client_secret: `CANARY-idp-${randomUUID()}`, ...metadata };
      const grant_types = ['authorization_code', 'refresh_token'];
      const { adapter } = provider.Client as unknown as {
        adapter: { upsert(id: string, client: object): Promise<void> };
      };
      await adapter.upsert(client.client_id, { redirect_uris: [redirectUri], grant_types, ...client });
      return { client_id: client.client_id, client_secret: client.client_secret };
    },
    signIn: (url, user) => browse(issuer, new URL(url), user),
    token(user, audience, claims) {
      const iat = Math.floor(Date.now() / 1000);
      return new SignJWT({ ...claimsOf(user), iss: issuer, sub: user, aud: audience, iat, exp: iat + 3600, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid })
        .sign(privateKey);
    },
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };

  const serve = provider.callback();
  server.on('request', (request, response) => {
    const { pathname } = new URL(request.url!, issuer);
    idp.requests.push(pathname);
    if (idp.down) response.writeHead(503).end();
    else if (!pathname.startsWith('/interaction/')) void serve(request, response);
    else interact(provider, request, response).catch((error: unknown) => response.writeHead(500).end(String(error)));
  });
  return idp;
}

async function interact(provider: Provider, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { prompt, params, session } = await provider.interactionDetails(request, response);
  if (prompt.name === 'login' && request.method === 'GET') {
    return void response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);
  }
  if (prompt.name === 'login') {
    const accountId = new URLSearchParams(await text(request)).get('user');
    const result = accountId ? { login: { accountId } } : { error: 'access_denied' };
    return provider.interactionFinished(request, response, result);
  }
  const grant = new provider.Grant({ accountId: session!.accountId, clientId: params.client_id as string });
  grant.addOIDCScope(params.scope as string);
  return provider.interactionFinished(request, response, { consent: { grantId: await grant.save() } });
}

async function browse(issuer: string, start: URL, user: string): Promise<URL> {
  const cookies = new Map<string, string>();
  let [url, body]: [URL, URLSearchParams?] = [start];
  while (url.origin === issuer) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response: Response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) cookies.set(line.split('=')[0]!, line.split(';')[0]!);
    const [page, location] = [await response.text(), response.headers.get('location')];
    if (location) [url, body] = [new URL(location, url), undefined];
    else if (page === LOGIN_PAGE) body = new URLSearchParams({ user });
    else throw new Error(`The identity provider answered ${response.status}: ${page}`);
  }
  return url;
}
