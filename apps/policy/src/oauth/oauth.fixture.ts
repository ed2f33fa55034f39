import type { ToolgateError } from '@toolgate/contracts';
import { consent, startAuthorizationServer, type AuthorizationScript } from '@toolgate/testing';
import type { TestPolicy } from '../policy.fixture';
import { OAuthGrants } from './oauth-grants';

const servers: { stop(): Promise<unknown> }[] = [];

export const stopAuthorizationServers = () => Promise.all(servers.splice(0).map((server) => server.stop()));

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
  const callbackUrl = async () => consent((await begin()).body.authorization_url);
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
    connect: async () => fetch(await callbackUrl()),
    token: async (...request: Parameters<typeof ask>) => (await ask(...request)).token,
    failure: (...request: Parameters<typeof ask>) =>
      ask(...request).catch((error: unknown) => error) as Promise<ToolgateError>,
    status: async () => (await policy.admin('GET', `${path}/oauth`)).body,
    generation: async () => (await policy.database.source.findFirstOrThrow({ where: { tenant } })).generation,
  };
}
