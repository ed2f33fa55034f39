import type { HttpExchange } from '../../http/http-exchange';

/** The betas to pass to the provider: all but `mcp-client`, which the gateway implements itself. */
export function runHeaders(exchange: HttpExchange): Record<string, string> {
  const betas = exchange
    .header('anthropic-beta')
    ?.split(',')
    .map((beta) => beta.trim())
    .filter((beta) => beta !== '' && !/^mcp-client-/i.test(beta));
  return betas?.length ? { 'anthropic-beta': betas.join(',') } : {};
}

/** A relayed body is in the app's version of the API. */
export function relayHeaders(exchange: HttpExchange): Record<string, string> {
  const version = exchange.header('anthropic-version');
  return { ...runHeaders(exchange), ...(version && { 'anthropic-version': version }) };
}
