import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { startMcpServer, type McpScript } from '@toolgate/testing';
import { decodeJwt } from 'jose';
import { stopping } from '../harness/scene';

type Form = Record<string, string>;
type Reply = [status: number, body: object | string, headers?: Record<string, string>];

export const CLIENT = { client_id: 'toolgate', client_secret: 'CANARY-client' };
const GRANT = 'urn:ietf:params:oauth:grant-type:';

const CONSENT_PAGE = `<!doctype html><html lang="en"><title>Consent</title><link rel="icon" href="data:,">
<form method="post"><label>Account <input name="account"></label><button>Allow</button></form></html>`;

export type Accounts = Awaited<ReturnType<typeof startAccounts>>;

/**
 * An MCP server whose users have accounts, and its authorization server. A refresh token works once, and one that is
 * shown again ends its account's grant. The ledger is the server's own record of whose token made each call.
 */
export async function startAccounts(script: McpScript = {}) {
  const codes = new Map<string, Form>();
  const accessTokens = new Map<string, string>();
  const refreshTokens = new Map<string, { account: string; spent: boolean }>();
  const accountOf = ({ authorization = '' }) => accessTokens.get(authorization.slice('Bearer '.length));

  const accounts = {
    url: '',
    source: await startMcpServer({
      tools: [{ name: 'peek', run: (args, call) => peek(String(args.as), accountOf(call.headers)!, call.session) }],
      intercept: ({ headers }, response) =>
        !accountOf(headers) &&
        response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${accounts.url}/resource"` }).end(),
      ...script,
    }),
    accountOf,
    ledger: [] as { as: string; account: string; session: string | null }[],
    /** Each form that reached the token endpoint, and each that reached the revocation endpoint. */
    tokenRequests: [] as Form[],
    revocations: [] as Form[],
    registrations: 0,
    /** The accounts whose spent refresh token was shown again. */
    reused: [] as string[],
    secret: CLIENT.client_secret,
    onToken: undefined as ((form: Form) => Reply | void) | undefined,
    expireAccessTokens: () => accessTokens.clear(),
    endGrants: () => [accessTokens, refreshTokens].forEach((tokens) => tokens.clear()),
  };

  function peek(as: string, account: string, session: string | null): string {
    accounts.ledger.push({ as, account, session });
    return `data of ${account}`;
  }

  function issue(account: string, refreshable: boolean): Reply {
    const [access_token, refresh_token] = [`CANARY-${randomUUID()}`, `CANARY-${randomUUID()}`];
    accessTokens.set(access_token, account);
    refreshTokens.set(refresh_token, { account, spent: false });
    return [200, { access_token, token_type: 'Bearer', expires_in: 3600, ...(refreshable && { refresh_token }) }];
  }

  function token(form: Form, authorization?: string): Reply {
    accounts.tokenRequests.push(form);
    const scripted = accounts.onToken?.(form);
    if (scripted) return scripted;
    if (authorization !== `Basic ${btoa(`toolgate:${accounts.secret}`)}`) return [401, { error: 'invalid_client' }];
    if (form.grant_type!.startsWith(GRANT)) return issue(decodeJwt(form.subject_token ?? form.assertion!).sub!, false);
    const asked = codes.get(form.code!);
    codes.delete(form.code!);
    if (asked?.code_challenge === hash('sha256', form.code_verifier ?? '', 'base64url'))
      return issue(asked.account!, true);
    const held = refreshTokens.get(form.refresh_token!);
    if (held?.spent) accounts.reused.push(held.account);
    if (!held || accounts.reused.includes(held.account)) return [400, { error: 'invalid_grant' }];
    held.spent = true;
    return issue(held.account, true);
  }

  function route({ method, url: target, headers }: IncomingMessage, form: Form): Reply {
    const { url } = accounts;
    const { pathname, searchParams } = new URL(target!, url);
    switch (pathname) {
      case '/resource':
        return [200, { resource: accounts.source.url, authorization_servers: [url], scopes_supported: ['read'] }];
      case '/.well-known/oauth-authorization-server': {
        const endpoints = ['authorization', 'token', 'registration', 'revocation'].map((name) => [
          `${name}_endpoint`,
          `${url}/${name}`,
        ]);
        return [200, { issuer: url, ...Object.fromEntries(endpoints), code_challenge_methods_supported: ['S256'] }];
      }
      case '/registration':
        accounts.registrations++;
        return [201, CLIENT];
      case '/authorization': {
        if (method === 'GET') return [200, CONSENT_PAGE, { 'content-type': 'text/html' }];
        const [code, asked] = [randomUUID(), Object.fromEntries(searchParams)];
        codes.set(code, { ...asked, ...form });
        const answer: Form = form.account ? { code } : { error: 'access_denied' };
        return [
          303,
          '',
          { location: `${asked.redirect_uri}?${new URLSearchParams({ ...answer, state: asked.state! })}` },
        ];
      }
      case '/token':
        return token(form, headers.authorization);
      case '/revocation':
        accounts.revocations.push({ ...form, account: refreshTokens.get(form.token!)?.account ?? '' });
        return [200, {}];
      default:
        return [404, {}];
    }
  }

  const server = createServer(async (request, response) => {
    const [status, body, headers] = route(request, Object.fromEntries(new URLSearchParams(await text(request))));
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  accounts.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  stopping(accounts.source);
  stopping({ stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()) });
  return accounts;
}

/** Consents on the authorization server's page, and gives the URL that the browser is sent back to. */
export async function allow(page: string, account: string): Promise<string> {
  const response = await fetch(page, { method: 'POST', body: new URLSearchParams({ account }), redirect: 'manual' });
  return response.headers.get('location')!;
}

/** A browser as the gateway sees it: it keeps cookies, and leaves each redirect to the test. */
export function newBrowser() {
  const cookies = new Map<string, string>();
  return async (url: string | URL) => {
    const response = await fetch(url, { redirect: 'manual', headers: { cookie: [...cookies.values()].join('; ') } });
    for (const line of response.headers.getSetCookie()) cookies.set(line.split('=')[0]!, line.split(';')[0]!);
    return { status: response.status, location: response.headers.get('location')!, page: await response.text() };
  };
}
