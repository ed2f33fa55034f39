import { memoize, type ProviderPolicy } from '@toolgate/contracts';
import { providerProfile, type ProviderProfile } from './provider-profile';

/** What follows from a provider's settings alone. */
export interface ProviderAddress {
  readonly profile: ProviderProfile;
  /** Without query or trailing slash. */
  readonly base: string;
  /** Without its `?`. */
  readonly query: string;
  readonly headers: Readonly<Record<string, string>>;
  /** Headers that a relayed request may replace. */
  readonly defaults: Readonly<Record<string, string>>;
}

export const providerAddress = memoize((provider: ProviderPolicy): ProviderAddress => {
  const { kind, api_key: key } = provider;
  const profile = providerProfile(provider);
  const url = new URL(provider.base_url);
  const query = url.search.slice(1);
  const path = url.pathname.replace(/\/+$/, '');

  const headers: Record<string, string> = { 'content-type': 'application/json' };
  const defaults: Record<string, string> = kind === 'anthropic' ? { 'anthropic-version': '2023-06-01' } : {};
  if (key && profile.api_key_header) headers[profile.api_key_header.toLowerCase()] = key;
  else if (key) headers.authorization = `Bearer ${key}`;

  // Anthropic's and Google's own clients take a bare origin and add the version themselves.
  const version = { anthropic: '/v1', google: '/v1beta', openai: '', 'openai-responses': '' }[kind];
  return { profile, base: url.origin + (path || version), query, headers, defaults };
});
