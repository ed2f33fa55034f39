import type { ToolgateError } from '@toolgate/contracts';
import { consent, startAuthorizationServer, type AuthorizationScript } from '@toolgate/testing';
import type { TestPolicy } from '../../app/policy.fixture';
import { OAuthGrants } from './oauth-grants';

const servers: { stop(): Promise<unknown> }[] = [];

export const stopAuthorizationServers = () => Promise.all(servers.splice(0).map((server) => server.stop()));

/** The confirmation on the page that a callback answers with. */
export const confirmationIn = async (page: Response) => /"confirmation":"(.+?)"/.exec(await page.text())?.[1] ?? '';

/** A new tenant with the source `crm`, behind an authorization server of its own. */
export async function protectedSource(policy: TestPolicy, oauth: object = {}, script: AuthorizationScript = {}) {
  const server = await startAuthorizationServer(script);
  servers.push(server);
  const tenant = await policy.tenant();
  const path = `/tenants/${tenant}/sources/crm`;
  const put = (body: object) => policy.admin('PUT', path, { url: `${server.url}/mcp`, ...body });
  const created = await put({ oauth });
  if (created.status >= 300) throw new Error(created.text);

  const begin = () => policy.admin('POST', `${path}/oauth/connect`);
  const callbackUrl = async () => {
    const { body } = await begin();
    if (body.error) throw new Error(body.error.message);
    return consent(body.authorization_url);
  };
  /** Returns from the authorization server, and confirms. */
  const finish = async (url: URL | string, at = policy) =>
    at.admin('POST', `${path}/oauth/confirm`, { confirmation: await confirmationIn(await fetch(url)) });
  const ask = (rejected?: string, challenge: string | null = null, at = policy) =>
    at.app
      .get(OAuthGrants)
      .accessToken({ tenant, label: 'crm', rejected: rejected ? { token: rejected, challenge } : null });
  return {
    server,
    tenant,
    path,
    put,
    begin,
    callbackUrl,
    ask,
    finish,
    connect: async () => finish(await callbackUrl()),
    token: async (...request: Parameters<typeof ask>) => (await ask(...request)).token,
    failure: (...request: Parameters<typeof ask>) =>
      ask(...request).catch((error: unknown) => error) as Promise<ToolgateError>,
    status: async () => (await policy.admin('GET', `${path}/oauth`)).body,
    generation: async () => (await policy.database.source.findFirstOrThrow({ where: { tenant } })).generation,
  };
}
