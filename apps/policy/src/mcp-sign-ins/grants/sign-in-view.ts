import type { McpSignIn } from '@toolgate/contracts';
import type { McpSignIn as SignInRow } from '../../generated/client';

export function signInView(row: Omit<SignInRow, 'sealed'>): McpSignIn {
  const { id, issuer, user, client_name, client_url, redirect_uri, resource } = row;
  return {
    ...{ id, issuer, user, client_name, client_url, redirect_uri, resource },
    created_at: row.created_at.toISOString(),
    refreshed_at: row.refreshed_at.toISOString(),
    expires_at: row.expires_at.toISOString(),
  };
}
