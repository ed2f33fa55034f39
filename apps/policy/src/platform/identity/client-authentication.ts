import { ClientSecretPost, None, type ClientAuth, type ServerMetadata } from 'openid-client';

/** Escapes only what must be. The library also escapes `-`, `_` and `.`, which many servers do not decode. */
function basic(secret: string): ClientAuth {
  return (_server, client, _body, headers) => {
    headers.set('authorization', `Basic ${btoa([client.client_id, secret].map(encodeURIComponent).join(':'))}`);
  };
}

/** The ways to send a client's secret, likeliest first. Metadata does not say which one a client is registered for. */
export function clientAuthentications(secret: string | null | undefined, server: ServerMetadata): ClientAuth[] {
  if (!secret) return [None()];
  const declared = server.token_endpoint_auth_methods_supported ?? [];
  const ways = [basic(secret), ClientSecretPost(secret)];
  return declared.includes('client_secret_post') && !declared.includes('client_secret_basic') ? ways.reverse() : ways;
}
