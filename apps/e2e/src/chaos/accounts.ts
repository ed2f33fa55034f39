import { ok } from 'node:assert';
import { consent, startAuthorizationServer, type AuthorizationServer } from '@toolgate/testing';
import type { Tenant } from '../harness';

/** Short, so that tokens are renewed all through the faults. */
const TOKEN_SECONDS = 12;

/** An access token says whose it is and until when, so the MCP server can read it after a kill. */
export function readToken(authorization = ''): { account: string; expiresAt: number } | undefined {
  const [, account, expiresAt] = /^Bearer (\w+\/\w+)\.(\d+)$/.exec(authorization) ?? [];
  return account ? { account, expiresAt: Number(expiresAt) } : undefined;
}

/** The authorization server at which users connect their accounts. Its refresh tokens do not rotate. */
export class Accounts {
  renewals = 0;
  /** By code and by refresh token. */
  private readonly owners = new Map<string, string>();

  private constructor(readonly server: AuthorizationServer) {
    server.script.onToken = ({ code, refresh_token = code ?? '' }) => {
      const account = this.owners.get(refresh_token);
      if (!account) return [400, { error: 'invalid_grant' }];
      if (!code) this.renewals++;
      const access_token = `${account}.${Date.now() + TOKEN_SECONDS * 1000}`;
      return [200, { access_token, token_type: 'Bearer', expires_in: TOKEN_SECONDS, refresh_token }];
    };
  }

  static async start(resource: string): Promise<Accounts> {
    return new Accounts(await startAuthorizationServer({ resource: { resource } }));
  }

  /** As an app and its user's browser do. */
  async connect(gatewayUrl: string, { name, key }: Tenant, user: string): Promise<void> {
    const post = async (path: string, body: object): Promise<Response> => {
      const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
      const url = `${gatewayUrl}/v1/connections${path}`;
      const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify({ user, ...body }) });
      ok(response.ok, await response.clone().text());
      return response;
    };
    const { connect_url } = (await (await post('', { source: 'vault' })).json()) as { connect_url: string };
    const { headers } = await fetch(connect_url, { redirect: 'manual' });
    const callback = await consent(headers.get('location')!);
    this.owners.set(callback.searchParams.get('code')!, `${name}/${user}`);
    const cookie = headers.getSetCookie().map((line) => line.split(';')[0]);
    const page = await (await fetch(callback, { headers: { cookie: cookie.join('; ') } })).text();
    await post('/confirm', { confirmation: /confirm_\w+/.exec(page)?.[0] });
  }
}
