import type { TestPolicy } from '../../../app/policy.fixture';
import { ConfigChanges } from '../../../changes/config-changes';
import { OAuthStore } from '../oauth-store';
import { ConnectAttempts } from './connect-attempts';
import { byUser, UserConnections } from './user-connections';

/** Stores a connection and an unconfirmed one by default in a new tenant, and gives the request for the first one's token. */
export async function connectUser({ app, admin, tenant: newTenant }: TestPolicy, tenant?: string, user = 'ann\0') {
  tenant ??= await newTenant();
  const issuer = 'http://127.0.0.1:9';
  await admin('PUT', `/tenants/${tenant}/sources/crm`, { url: `${issuer}/mcp`, oauth: { per_user: true } });
  const source = await app.get(OAuthStore).source(tenant, 'crm');
  const owner = { voucher: { key: 'app' }, user };
  const grant = {
    version: 1 as const,
    server: { issuer, token_endpoint: `${issuer}/token` },
    client: { client_id: 'app' },
    resource: undefined,
    scope: undefined,
    tokens: { access: 'CANARY-access-1', refresh: undefined, scope: undefined, expiresAt: null, renewAt: null },
  };
  await app
    .get(ConfigChanges)
    .apply(byUser(tenant), (change) => app.get(UserConnections).add(change, source, owner, grant));
  await app.get(ConnectAttempts).keep(source, `confirm_${tenant}_${user}`, { version: 1, owner, grant });
  return { tenant, label: 'crm', owner, revision: 0, rejected: null };
}
