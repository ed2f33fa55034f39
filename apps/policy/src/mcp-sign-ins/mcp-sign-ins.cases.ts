import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import tls, { type ConnectionOptions } from 'node:tls';
import { jest } from '@jest/globals';
import { startIdentityProvider, type IdentityProvider } from '@toolgate/testing';
import { sharedTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { dumpTables } from '../platform/database/dump-tables.fixture';
import { SecretBox } from '../platform/secrets/secret-box';
import { FETCHES_PER_MINUTE } from './clients/client-documents';
import { MAX_SIGN_INS_PER_USER } from './grants/sign-in-store';
import { SignInSweeper } from './grants/sign-in-sweeper';

const visit = { gateway_url: 'https://gateway.test', browser: 'one browser' };
const VERIFIER = 'v'.repeat(43);
const BACK = 'http://localhost/callback';

export default function (): void {
  let policy: TestPolicy;
  let idp: IdentityProvider;
  let givesRefreshTokens = true;
  beforeAll(async () => {
    policy = await sharedTestPolicy();
    idp = await startIdentityProvider({
      users: { ann: { groups: ['staff'] } },
      claimsInIdToken: false,
      configuration: { issueRefreshToken: () => givesRefreshTokens },
    });
  }, 120_000);
  afterEach(() => void (givesRefreshTokens = true));
  afterAll(() => idp.stop());

  async function openTenant() {
    const tenant = await policy.tenant();
    const { mcpSignIn: server, userSignIn } = policy.plane;
    const client = await idp.addClient(`${visit.gateway_url}/auth/v1/callback`);
    await policy.admin('PUT', `/tenants/${tenant}/issuers/corp`, { issuer: idp.issuer, audience: tenant, ...client });
    const registered = await server.register({ tenant, metadata: JSON.stringify({ redirect_uris: [BACK] }) });
    const own = registered.body.client_id as string;
    const asking = (client_id: string) => ({
      client_id,
      response_type: 'code',
      code_challenge: hash('sha256', VERIFIER, 'base64url'),
      code_challenge_method: 'S256',
    });
    const token = (fields: Record<string, string>, client_id = own): Promise<any> =>
      server.token({ gateway_url: visit.gateway_url, tenant, fields: { client_id, ...fields } });
    async function atIssuer(id = own) {
      const fields = { ...asking(id), decision: 'allow', issuer: 'corp' };
      const { location, pending }: any = await server.consent({ visit, tenant, fields });
      return {
        visit,
        sealed: pending.sealed,
        query: Object.fromEntries((await idp.signIn(location, 'ann')).searchParams),
      };
    }
    const code = async (id = own) =>
      new URL(((await userSignIn.callback(await atIssuer(id))) as any).location).searchParams.get('code')!;
    const redeem = (given: string, id = own) =>
      token({ grant_type: 'authorization_code', code: given, code_verifier: VERIFIER }, id);
    return {
      tenant,
      atIssuer,
      code,
      redeem,
      page: (id: string): Promise<any> => server.authorize({ visit, tenant, fields: asking(id) }),
      signIn: async (id = own) => (await redeem(await code(id), id)).body,
      refresh: ({ refresh_token }: any) => token({ grant_type: 'refresh_token', refresh_token }),
      read: ({ access_token }: any) => server.readToken({ token: access_token }),
      rows: () => policy.database.mcpSignIn.findMany({ where: { tenant } }),
    };
  }

  test('nothing is stored until the user has signed in, and then no token can be read in the database', async () => {
    const { atIssuer, rows, signIn, read } = await openTenant();
    await atIssuer();
    expect(await rows()).toEqual([]);
    const tokens = await signIn();
    const dump = await dumpTables(policy.database);
    for (const token of [tokens.access_token, tokens.refresh_token, (await read(tokens))!.id_token]) {
      expect(dump).not.toContain(token.slice(-40));
    }
    const [row] = await rows();
    const box = policy.app.get(SecretBox);
    const column = box.columns.find(({ table }) => table === 'mcp_sign_ins')!;
    expect(JSON.parse(box.open(row!.sealed, column.context(row as any))).version).toBe(1);
  });

  test("a sign-in under way is only its own browser's, and only while the issuer stays the same", async () => {
    const { tenant, atIssuer } = await openTenant();
    const back = await atIssuer();
    const { callback } = policy.plane.userSignIn;
    await expect(callback({ ...back, visit: { ...visit, browser: 'another' } })).rejects.toThrow('Start again');
    await expect(callback({ ...back, sealed: back.sealed.slice(0, -8) })).rejects.toThrow('Start again');
    await policy.admin('PATCH', `/tenants/${tenant}/issuers/corp`, { user_claim: 'email' });
    await expect(callback(back)).rejects.toThrow('Start again');
  });

  test('groups that only the userinfo endpoint gives are there after a refresh too', async () => {
    const { signIn, refresh, read } = await openTenant();
    const { body } = await refresh(await signIn());
    expect(JSON.parse((await read(body))!.claims).groups).toEqual(['staff']);
  });

  test('with no refresh token from the issuer, a sign-in lasts a day, however often it is refreshed', async () => {
    givesRefreshTokens = false;
    const { signIn, refresh, rows } = await openTenant();
    const tokens = await signIn();
    const { created_at, expires_at } = (await rows())[0]!;
    expect(Math.round((expires_at.getTime() - created_at.getTime()) / 3600_000)).toBe(24);
    expect((await refresh(tokens)).status).toBe(200);
    expect(await rows()).toMatchObject([{ expires_at }]);
  });

  test('an expired code or sign-in is refused, and then erased', async () => {
    const { tenant, code, redeem, signIn, refresh, read, rows } = await openTenant();
    const [unused, tokens] = [await code(), await signIn()];
    await policy.database.mcpSignIn.updateMany({
      where: { tenant },
      data: { expires_at: new Date(Date.now() - 1000) },
    });
    expect([(await redeem(unused)).status, (await refresh(tokens)).status, await read(tokens)]).toEqual([
      400,
      400,
      null,
    ]);
    await policy.app.get(SignInSweeper).sweep();
    expect(await rows()).toEqual([]);
  });

  test("a user's oldest sign-in makes room for one past the limit", async () => {
    const { signIn, read, rows } = await openTenant();
    const oldest = await signIn();
    const [row] = await rows();
    const more = Array.from({ length: MAX_SIGN_INS_PER_USER - 1 }, (_, index) => `${row!.id}${index}`);
    await policy.database.mcpSignIn.createMany({ data: more.map((id) => ({ ...row!, id, refreshed_at: new Date() })) });
    const newest = await signIn();
    expect([await read(oldest), await read(newest)]).toEqual([null, expect.anything()]);
    expect(await rows()).toHaveLength(MAX_SIGN_INS_PER_USER);
    await policy.database.mcpSignIn.deleteMany({ where: { id: { in: more } } });
  });

  test.each(['/issuers/corp', ''])('deleting /tenants/T%s destroys its sign-ins', async (path) => {
    const { tenant, signIn, rows } = await openTenant();
    await signIn();
    await policy.admin('DELETE', `/tenants/${tenant}${path}`);
    expect(await rows()).toEqual([]);
  });

  describe('a client with a metadata document', () => {
    const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=client -addext subjectAltName=IP:127.0.0.1`;
    const pem = execFileSync('openssl', command.split(' '), { stdio: 'pipe' });
    const changes: Record<string, object> = {
      '/other-id': { client_id: 'https://app.example/client.json' },
      '/with-key': { token_endpoint_auth_method: 'private_key_jwt' },
      '/large': { padding: 'x'.repeat(20_000) },
    };
    const fetched: string[] = [];
    let origin: string;
    const host = createServer({ key: pem, cert: pem }, ({ url = '' }, response) => {
      fetched.push(url);
      const document = { client_id: origin + url, client_name: 'Editor', redirect_uris: [BACK], ...changes[url] };
      response.writeHead(url.startsWith('/missing') ? 404 : 200).end(JSON.stringify(document));
    });
    let trusting: { mockRestore(): void };
    beforeAll(async () => {
      await once(host.listen(0, '127.0.0.1'), 'listening');
      origin = `https://127.0.0.1:${(host.address() as AddressInfo).port}`;
      const untrusting = tls.connect;
      trusting = jest
        .spyOn(tls, 'connect')
        .mockImplementation((options: unknown) => untrusting({ ...(options as ConnectionOptions), ca: pem }));
    });
    beforeEach(() => void fetched.splice(0));
    afterAll(() => {
      trusting.mockRestore();
      host.close().closeAllConnections();
    });

    test('signs in with one fetch, and the page names the host that publishes it', async () => {
      const { page, signIn, rows } = await openTenant();
      const id = `${origin}/client.json`;
      expect((await page(id)).facts).toContainEqual(['Published by', new URL(origin).host]);
      expect(await signIn(id)).toMatchObject({ token_type: 'Bearer' });
      expect(await rows()).toMatchObject([{ client_name: 'Editor', client_url: id }]);
      expect(fetched).toEqual(['/client.json']);
    });

    test.each([...Object.keys(changes), '/missing'])('is refused for the document %s', async (path) => {
      await expect((await openTenant()).page(origin + path)).rejects.toThrow('document is unusable');
      expect(fetched).toEqual([path]);
    });

    test("causes no fetch beyond the tenant's egress, or of a URL that is no client id", async () => {
      const { tenant, page } = await openTenant();
      for (const id of [`${origin}/`, `${origin}/a/../b`, `${origin}/a#b`, `${idp.issuer}/client.json`]) {
        await expect(page(id)).rejects.toThrow('not registered');
      }
      await policy.admin('PATCH', `/tenants/${tenant}`, { egress: [new URL(idp.issuer).host] });
      await expect(page(`${origin}/client.json`)).rejects.toThrow('document is unusable');
      expect([fetched, idp.requests.includes('/client.json')]).toEqual([[], false]);
    });

    test('is not locked out by strangers, whose fetches are limited', async () => {
      const { page } = await openTenant();
      await page(`${origin}/client.json`);
      const flood = Array.from({ length: FETCHES_PER_MINUTE + 5 }, (_, index) => page(`${origin}/missing-${index}`));
      await Promise.allSettled(flood);
      expect(fetched).toHaveLength(FETCHES_PER_MINUTE);
      expect((await page(`${origin}/client.json`)).status).toBe(200);
    });
  });
}
