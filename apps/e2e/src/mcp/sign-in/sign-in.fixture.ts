import { hash, randomBytes } from 'node:crypto';
import { startIdentityProvider, type IdentityProvider } from '@toolgate/testing';
import type { Toolgate } from '../../harness';
import { openScene, type SceneSetup } from '../../harness/scene';
import { callText, postMcp } from '../mcp.fixture';

export const BACK = 'http://127.0.0.1/callback';

/** Filled in before the first test. */
export function sharedIdentityProvider(): { idp: IdentityProvider } {
  const shared = {} as { idp: IdentityProvider };
  beforeAll(async () => void (shared.idp = await startIdentityProvider()), 60_000);
  beforeEach(() => {
    Object.assign(shared.idp.users, { ann: { groups: ['staff'] }, bob: {} });
    shared.idp.down = false;
  });
  afterAll(() => shared.idp.stop());
  return shared;
}

/** Gives the loopback URL that a request for a URL is sent to, as a proxy would. */
export type Route = (url: string) => string;

const unescapeHtml = (text: string) => text.replaceAll('&quot;', '"').replaceAll('&amp;', '&');

/** A browser with no scripts: it keeps cookies, posts forms, and follows no redirect by itself. */
export function newBrowser(route: Route = (url) => url) {
  const cookies = new Map<string, string>();
  async function open(url: string | URL, init: RequestInit = {}) {
    const headers = { cookie: [...cookies.values()].join('; '), ...init.headers };
    const response = await fetch(route(String(url)), { ...init, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) {
      if (line.includes('Max-Age=0')) cookies.delete(line.split('=')[0]!);
      else cookies.set(line.split('=')[0]!, line.split(';')[0]!);
    }
    const { status, headers: got } = response;
    return { status, headers: got, location: got.get('location'), html: await response.text() };
  }
  function press({ html }: { html: string }, label: string, headers: Record<string, string> = {}) {
    const form = html.split('<form ').find((part) => part.includes(`>${label}</button>`));
    if (!form) throw new Error(`There is no button "${label}" in ${html}`);
    const inputs = [...form.matchAll(/name="(\w+)" value="([^"]*)"/g)];
    const body = new URLSearchParams(inputs.map(([, name, value]) => [name!, unescapeHtml(value!)]));
    return open(/action="([^"]*)"/.exec(form)![1]!, { method: 'POST', body, headers });
  }
  /** Allows the client and signs in. Gives the URL that the client gets. */
  async function allow(url: string | URL, idp: IdentityProvider, user = 'ann'): Promise<URL> {
    const { location } = await press(await open(url), 'Allow');
    const back = await open(await idp.signIn(location!, user));
    if (!back.location) throw new Error(back.html);
    return new URL(back.location);
  }
  return { cookies, open, press, allow };
}

interface Setup extends SceneSetup {
  publicUrl?: string;
  route?: Route;
  /** More fields for the issuer `corp`. */
  issuer?: object;
}

/** A scene whose tenant has the issuer `corp`, and a client that has registered with it. */
export async function openSignInScene(toolgate: Toolgate, idp: IdentityProvider, setup: Setup = {}) {
  const { publicUrl: base = toolgate.gateways[0].url, route = (url: string) => url } = setup;
  const scene = await openScene(toolgate, setup);
  const { name, path } = scene.tenant;
  const atIssuer = await idp.addClient(`${base}/auth/v1/callback`);
  await toolgate.admin.put(`${path}/issuers/corp`, {
    issuer: idp.issuer,
    audience: name,
    ...atIssuer,
    ...setup.issuer,
  });
  const issuer = `${base}/t/${name}`;
  const url = `${issuer}/mcp`;

  async function send(to: string, init?: RequestInit) {
    const response = await fetch(route(to), init);
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  }
  const register = (metadata: object = {}) =>
    send(`${issuer}/oauth/register`, {
      method: 'POST',
      body: JSON.stringify({ client_name: 'Editor', redirect_uris: [BACK], ...metadata }),
    });
  const clientId: string = (await register()).body.client_id;
  const verifier = randomBytes(32).toString('base64url');
  const given = (fields: object) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
  const post = (endpoint: string, fields: object, headers?: Record<string, string>) =>
    send(`${issuer}/oauth/${endpoint}`, { method: 'POST', body: given({ client_id: clientId, ...fields }), headers });
  const authorizeUrl = (fields: object = {}) =>
    `${issuer}/oauth/authorize?${given({
      ...{ response_type: 'code', client_id: clientId, redirect_uri: BACK, state: 'a "state" & more', resource: url },
      ...{ code_challenge: hash('sha256', verifier, 'base64url'), code_challenge_method: 'S256', ...fields },
    })}`;
  const code = async (fields: object = {}, user = 'ann') =>
    (await newBrowser(route).allow(authorizeUrl(fields), idp, user)).searchParams.get('code')!;
  const redeem = (got: string, fields: object = {}, headers?: Record<string, string>) =>
    post(
      'token',
      { grant_type: 'authorization_code', code: got, code_verifier: verifier, redirect_uri: BACK, ...fields },
      headers,
    );

  return {
    ...scene,
    ...{ base, issuer, url, clientId, send, register, post, authorizeUrl, code, redeem },
    signIn: async (fields: object = {}, user = 'ann') => (await redeem(await code(fields, user))).body,
    refresh: ({ refresh_token }: any, fields: object = {}) =>
      post('token', { grant_type: 'refresh_token', refresh_token, ...fields }),
    /** Calls `peek`. */
    call: ({ access_token }: any, to = url, headers: object = {}) =>
      postMcp(route(to), access_token, callText(to.endsWith('/mcp') ? 'depot__peek' : 'peek'), headers),
    /** Why each sign-in ended, newest first. */
    endings: async (): Promise<string[]> =>
      (await toolgate.admin.get(`${path}/changes`)).data
        .filter(({ kind, action }: any) => kind === 'mcp_sign_in' && action === 'delete')
        .map(({ after }: any) => after.reason),
  };
}
