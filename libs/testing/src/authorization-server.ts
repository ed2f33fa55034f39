import { hash, randomUUID, type KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { jwtVerify } from 'jose';

type Reply = [status: number, body?: object, headers?: Record<string, string>];

export interface AuthorizationScript {
  /** Merged into the authorization server's metadata. */
  metadata?: object;
  /** Merged into the source's resource metadata. */
  resource?: { resource?: string; authorization_servers?: string[] };
  wellKnown?: string;
  publicKey?: KeyObject;
  /** Runs first at the token endpoint; a reply from it is the answer. */
  onToken?: (form: Record<string, string>) => Reply | void | Promise<Reply | void>;
}

export interface AuthorizationServer {
  url: string;
  /** A change applies to the next request. */
  script: AuthorizationScript;
  /** The path and query of every request. */
  requests: string[];
  tokenRequests: Record<string, string>[];
  /** Those that have not been spent. */
  refreshTokens: Set<string>;
  stop: () => Promise<unknown>;
}

export const CLIENT_SECRET = 'CANARY-client-secret';

/**
 * A strict authorization server on loopback, and the source at /mcp that it protects. It demands PKCE and the resource
 * indicator, and a refresh token works once.
 */
export async function startAuthorizationServer(script: AuthorizationScript = {}): Promise<AuthorizationServer> {
  const codes = new Map<string, Record<string, string>>();
  const refreshTokens = new Set<string>();
  const tokenRequests: Record<string, string>[] = [];
  const requests: string[] = [];
  let issued = 0;

  async function token(form: Record<string, string>, authorization = ''): Promise<Reply> {
    tokenRequests.push(form);
    const scripted = await script.onToken?.(form);
    if (scripted) return scripted;
    const known = script.publicKey
      ? await jwtVerify(form.client_assertion ?? '', script.publicKey, { audience: url, subject: 'app' }).catch(
          () => false,
        )
      : form.client_id?.startsWith('https://') || authorization === `Basic ${btoa(`app:${CLIENT_SECRET}`)}`;
    if (!known) return [401, { error: 'invalid_client' }];
    if (form.resource !== (script.resource?.resource ?? `${url}/mcp`)) return [400, { error: 'invalid_target' }];
    const asked = codes.get(form.code ?? '');
    codes.delete(form.code ?? '');
    const challenge = hash('sha256', form.code_verifier ?? '', 'base64url');
    const valid = {
      client_credentials: true,
      refresh_token: refreshTokens.delete(form.refresh_token ?? ''),
      authorization_code: asked?.code_challenge === challenge && asked.redirect_uri === form.redirect_uri,
    }[form.grant_type ?? ''];
    if (!valid) return [400, { error: 'invalid_grant' }];
    const refresh_token = `CANARY-refresh-${++issued}`;
    refreshTokens.add(refresh_token);
    return [
      200,
      {
        access_token: `CANARY-access-${issued}`,
        token_type: 'Bearer',
        refresh_token,
        expires_in: 3600,
      },
    ];
  }

  function route({ pathname, searchParams }: URL, body: string, authorization?: string): Reply | Promise<Reply> {
    switch (pathname) {
      case '/mcp':
        return [401, {}, { 'www-authenticate': `Bearer scope="read", resource_metadata="${url}/resource"` }];
      case '/resource':
        return [200, { resource: `${url}/mcp`, authorization_servers: [url], ...script.resource }];
      case `/.well-known/${script.wellKnown ?? 'oauth-authorization-server'}`:
        return [
          200,
          {
            issuer: url,
            authorization_endpoint: `${url}/authorize`,
            token_endpoint: `${url}/token`,
            registration_endpoint: `${url}/register`,
            response_types_supported: ['code'],
            code_challenge_methods_supported: ['S256'],
            authorization_response_iss_parameter_supported: true,
            ...script.metadata,
          },
        ];
      case '/register':
        return [201, { ...(JSON.parse(body) as object), client_id: 'app', client_secret: CLIENT_SECRET }];
      case '/authorize': {
        const [code, asked] = [randomUUID(), Object.fromEntries(searchParams)];
        codes.set(code, asked);
        const query = new URLSearchParams({ code, state: asked.state!, iss: url }).toString();
        return [302, {}, { location: `${asked.redirect_uri}?${query}` }];
      }
      case '/token':
        return token(Object.fromEntries(new URLSearchParams(body)), authorization);
      default:
        return [302, {}, { location: '/login' }];
    }
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    requests.push(request.url!);
    const [status, body, headers] = await route(
      new URL(request.url!, url),
      await text(request),
      request.headers.authorization,
    );
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  }

  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stop = (): Promise<unknown> => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { url, script, requests, tokenRequests, refreshTokens, stop };
}

/** Where the authorization server sends a browser that consents. */
export async function consent(authorizationUrl: string): Promise<URL> {
  return new URL((await fetch(authorizationUrl, { redirect: 'manual' })).headers.get('location')!);
}
