import { startIdentityProvider, startTokenIssuer } from '@toolgate/testing';
import { UnsecuredJWT } from 'jose';
import type { Toolgate } from '../harness';
import { stopping } from '../harness/scene';
import { CLIENT, type Accounts } from './accounts.fixture';
import { openStage } from './stage.fixture';

const EXCHANGE = 'urn:ietf:params:oauth:grant-type:token-exchange';
const JWT_BEARER = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
const TYPE = 'urn:ietf:params:oauth:token-type:';

export async function openExchange(
  toolgate: Toolgate,
  fields: (accounts: Accounts) => object = ({ url }) => ({ issuer: url }),
) {
  const stage = await openStage(toolgate, {
    oauth: (accounts) => ({ grant_type: 'token_exchange', ...CLIENT, ...fields(accounts) }),
  });
  const issuer = stopping(await startTokenIssuer());
  await toolgate.admin.put(`${stage.tenant.path}/issuers/corp`, issuer.settings);
  return { ...stage, issuer };
}

export function describeExchanges(toolgate: Toolgate): void {
  it("exchanges a verified user's token once, and sends it nowhere else", async () => {
    const fields = ({ url }: Accounts) => ({ token_endpoint: `${url}/token`, audience: 'crm', scope: 'read' });
    const { ask, refusal, issuer, accounts, model } = await openExchange(toolgate, fields);
    const ann = await issuer.sign({ sub: 'ann' });
    expect((await ask({ key: ann })).text).toBe('data of ann');
    expect((await ask({ key: ann, user: 'bob' })).text).toBe('data of ann');
    expect(accounts.tokenRequests).toEqual([
      {
        grant_type: EXCHANGE,
        subject_token: ann,
        subject_token_type: `${TYPE}access_token`,
        requested_token_type: `${TYPE}access_token`,
        audience: 'crm',
        scope: 'read',
        resource: accounts.source.url,
      },
    ]);
    expect(JSON.stringify([accounts.source.requests, model.requests])).not.toContain(ann);
    expect((await refusal({ user: 'ann' })).error).toMatchObject({
      code: 'oauth_required',
      message: expect.stringContaining('verified user'),
    });

    // A later token of hers is the one that is exchanged next.
    const later = await issuer.sign({ sub: 'ann' });
    accounts.expireAccessTokens();
    expect((await ask({ key: later })).text).toBe('data of ann');
    expect(accounts.tokenRequests.map((form) => form.subject_token)).toEqual([ann, later]);
  });

  it('lends nothing to a token that the server refuses, even a narrower one of the same user', async () => {
    const { ask, refusal, issuer, accounts } = await openExchange(toolgate);
    await ask({ key: await issuer.sign({ sub: 'ann', scope: 'all' }) });
    accounts.onToken = (form) => [400, { error: 'invalid_grant', error_description: form.subject_token }];
    for (const claims of [
      { sub: 'ann', scope: 'little' },
      { sub: 'bob', scope: 'all' },
    ]) {
      const key = await issuer.sign(claims);
      const { error } = await refusal({ key });
      expect(error).toMatchObject({ code: 'oauth_failed', message: expect.stringContaining('invalid_grant') });
      expect(error.message).not.toContain(key);
    }
    accounts.onToken = (form) => [200, { access_token: form.subject_token }];
    expect((await refusal({ key: await issuer.sign({ sub: 'cat' }) })).message).toContain('own token back');
    expect(accounts.ledger).toHaveLength(1);
  });

  it("uses Entra's on-behalf-of grant where the server turns out to be Entra", async () => {
    const { ask, issuer, accounts } = await openExchange(toolgate, ({ url }) => ({
      issuer: url,
      audience: 'api://crm',
    }));
    accounts.onToken = ({ grant_type }) =>
      grant_type === EXCHANGE
        ? [400, { error: 'unsupported_grant_type', error_description: 'AADSTS70003: No.' }]
        : undefined;
    const key = await issuer.sign({ sub: 'ann' });
    expect((await ask({ key })).text).toBe('data of ann');
    expect(accounts.tokenRequests.at(-1)).toEqual({
      grant_type: JWT_BEARER,
      assertion: key,
      requested_token_use: 'on_behalf_of',
      scope: 'api://crm/.default',
    });
  });

  it("shows an operator what users were shown, or a live list for the operator's own token", async () => {
    const { ask, issuer, accounts, tenant } = await openExchange(toolgate);
    const { admin } = toolgate;
    const path = `${tenant.path}/sources/depot`;
    await ask({ key: await issuer.sign({ sub: 'ann' }) });
    const seen = accounts.source.requests.length;
    expect(await admin.get(`${path}/tools`)).toMatchObject({
      data: [{ name: 'peek' }],
      warnings: [expect.any(String)],
    });
    expect(await admin.post(`${path}/check`)).toMatchObject({ ok: false, step: 'auth' });
    expect(accounts.source.requests).toHaveLength(seen);

    const headers = {
      authorization: `Bearer ${admin.token}`,
      'x-toolgate-user-token': await issuer.sign({ sub: 'olga' }),
    };
    const live = await fetch(`${admin.url}/admin/v1${path}/tools`, { headers });
    expect(await live.json()).toMatchObject({ data: [{ name: 'peek' }], warnings: [] });
    expect(accounts.accountOf(accounts.source.requests.at(-1)!.headers)).toBe('olga');
  });

  it("turns an ID token into an ID-JAG at the issuer, and shows the source's server only that", async () => {
    const { ask, refusal, accounts, tenant, url } = await openStage(toolgate, {
      oauth: () => ({ grant_type: 'id_jag', ...CLIENT }),
    });
    const idp = stopping(await startIdentityProvider({ users: { ann: {} } }));
    const asked: object[] = [];
    let issued_token_type = `${TYPE}id-jag`;
    const assertion = new UnsecuredJWT({ sub: 'ann' }).encode();
    const parameters = ['subject_token', 'subject_token_type', 'requested_token_type', 'audience', 'resource', 'scope'];
    idp.provider.registerGrantType(
      EXCHANGE,
      async (context) => {
        asked.push({ ...context.oidc.params });
        context.body = { access_token: assertion, issued_token_type, token_type: 'N_A' };
      },
      parameters,
    );
    const client = await idp.addClient(`${url}/auth/v1/callback`, { grant_types: ['authorization_code', EXCHANGE] });
    await toolgate.admin.put(`${tenant.path}/issuers/ids`, {
      issuer: idp.issuer,
      audience: client.client_id,
      ...client,
    });
    await toolgate.admin.put(`${tenant.path}/issuers/apis`, { issuer: idp.issuer, audience: tenant.name, ...client });

    const key = await idp.token('ann', client.client_id);
    expect((await ask({ key })).text).toBe('data of ann');
    const { url: resource } = accounts.source;
    expect(asked).toMatchObject([
      { subject_token: key, subject_token_type: `${TYPE}id_token`, audience: accounts.url, resource, scope: 'read' },
    ]);
    expect(accounts.tokenRequests).toEqual([{ grant_type: JWT_BEARER, assertion, resource }]);

    expect((await refusal({ key: await idp.token('ann', tenant.name) })).message).toContain('needs an ID token');
    issued_token_type = `${TYPE}access_token`;
    expect((await refusal({ key: await idp.token('bob', client.client_id) })).message).toContain('no ID-JAG');
    expect(accounts.tokenRequests).toHaveLength(1);
  });

  it('refuses settings that do not fit together', async () => {
    const { path } = await toolgate.admin.createTenant();
    const issuer = 'http://127.0.0.1:9';
    const cases: [object, string][] = [
      [{ grant_type: 'token_exchange', ...CLIENT }, 'token_endpoint'],
      [{ grant_type: 'token_exchange', issuer, per_user: false }, 'per_user'],
      [{ grant_type: 'token_exchange', issuer, authorization_params: { a: 'b' } }, 'authorization_params'],
      [{ grant_type: 'client_credentials', ...CLIENT, per_user: true }, 'per_user'],
      [{ grant_type: 'id_jag' }, 'client_id'],
      [{ grant_type: 'id_jag', ...CLIENT, token_endpoint: issuer }, 'issuer'],
      [{ grant_type: 'id_jag', ...CLIENT, audience: issuer }, 'audience'],
      [{ per_user: true, audience: 'crm' }, 'audience'],
    ];
    for (const [oauth, field] of cases) {
      const { body } = await toolgate.admin.request('PUT', `${path}/sources/crm`, { url: `${issuer}/mcp`, oauth });
      expect(body.error?.param).toBe(`oauth.${field}`);
    }
  });
}
