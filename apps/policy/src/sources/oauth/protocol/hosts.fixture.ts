import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { text } from 'node:stream/consumers';
import tls, { type ConnectionOptions } from 'node:tls';
import { jest } from '@jest/globals';
import { sourceOAuthSchema, withStoredOAuthSecrets } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { OAuthClient } from './oauth-client';
import type { OAuthGrant } from './oauth-grant';

export interface Seen {
  url: string;
  /** A form's fields, or a JSON body's. */
  body: Record<string, any>;
  authorization: string | undefined;
}
export type Reply = [status: number, body?: object | string, headers?: Record<string, string>];
export type Routes = Record<string, Reply | ((request: Seen) => Reply) | undefined>;

export const SOURCE = 'https://crm.test/mcp';
export const RESOURCE_METADATA = 'https://crm.test/.well-known/oauth-protected-resource/mcp';
export const SERVER_METADATA = 'https://login.test/.well-known/oauth-authorization-server';
export const TOKEN = 'https://login.test/token';
export const REGISTER = 'https://login.test/register';
export const APP = { client_id: 'app', client_secret: 'secret' };
export const TOKENS = { access_token: 'access', token_type: 'Bearer', refresh_token: 'refresh', expires_in: 3600 };

export const resourceMetadata = (fields: object = {}): Reply => [
  200,
  { resource: SOURCE, authorization_servers: ['https://login.test'], scopes_supported: ['read'], ...fields },
];

export const serverMetadata = (fields: object = {}): Reply => [
  200,
  {
    issuer: 'https://login.test',
    authorization_endpoint: 'https://login.test/authorize',
    token_endpoint: TOKEN,
    registration_endpoint: REGISTER,
    response_types_supported: ['code'],
    code_challenge_methods_supported: ['S256'],
    ...fields,
  },
];

const HOSTS = ['crm.test', 'login.test', 'login.microsoftonline.com', 'accounts.google.com', 'mcp.slack.com'];

/** One loopback server plays every host: whatever a name is, the injected resolver and dialer end there. */
export function playHosts() {
  const names = HOSTS.map((host) => `DNS:${host}`).join();
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=crm.test -addext subjectAltName=${names}`;
  const pem = execFileSync('openssl', command.split(' '), { stdio: 'pipe' });
  let routes: Routes = {};
  let seen: Seen[] = [];

  const server = createServer({ key: pem, cert: pem }, async (request, response) => {
    const sent = await text(request);
    const asked = {
      url: `https://${request.headers.host}${request.url}`,
      body: sent.startsWith('{') ? JSON.parse(sent) : Object.fromEntries(new URLSearchParams(sent)),
      authorization: request.headers.authorization,
    };
    seen.push(asked);
    const route = routes[asked.url] ?? [404];
    const [status, body, headers] = typeof route === 'function' ? route(asked) : route;
    if (status === 0) request.socket.destroy();
    else response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  const dial = () => connect((server.address() as AddressInfo).port, '127.0.0.1');
  const egress = new Egress({ resolve: async () => ['11.0.0.1'], dial });

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const untrusting = tls.connect;
    jest
      .spyOn(tls, 'connect')
      .mockImplementation((options: unknown) => untrusting({ ...(options as ConnectionOptions), ca: pem }));
  });
  afterAll(async () => {
    jest.restoreAllMocks();
    await egress.close();
    await once(server.close(), 'close');
  });

  /** A source and an authorization server that follow the standards, but for `changes`. */
  return function sourceWith(changes: Routes, oauth: object = APP) {
    seen = [];
    routes = {
      [SOURCE]: [401],
      [RESOURCE_METADATA]: resourceMetadata(),
      [SERVER_METADATA]: serverMetadata(),
      [REGISTER]: [201, APP],
      [TOKEN]: [200, TOKENS],
      ...changes,
    };
    const client = new OAuthClient(egress, {
      label: 'crm',
      url: SOURCE,
      headers: {},
      allow: { entries: ['public'], setting: 'egress' },
      oauth: withStoredOAuthSecrets(sourceOAuthSchema.parse(oauth), null, false),
    });
    return {
      routes,
      sentTo: (url: string) => seen.filter((request) => request.url === url),
      async connect(iss?: string) {
        const urls = { redirectUri: 'https://toolgate.test/callback', metadataUrl: null };
        const { url, attempt } = await client.begin(null, urls, 'state');
        const grant = await client.finish(attempt, { code: 'code', iss });
        return { asked: Object.fromEntries(new URL(url).searchParams), grant };
      },
      renew: (grant: OAuthGrant | null) => client.renew(JSON.parse(JSON.stringify(grant)), null),
    };
  };
}
