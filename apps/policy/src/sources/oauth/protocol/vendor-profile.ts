/** What a vendor's authorization server needs, which its metadata does not say. */
export interface VendorProfile {
  /** The scope names the API, and a `resource` other than that API's App ID URI is refused. */
  scopeNamesResource?: true;
  /** A refresh with no scope is refused, or answered with a token for another API. */
  scopeOnRefresh?: true;
  /** `prompt=consent` stops a user who may not consent, even where an administrator has. */
  noConsentPrompt?: true;
  /** A client assertion's audience is the token endpoint, and not the issuer. */
  assertionForEndpoint?: true;
  /** It exchanges a user's token by its own on-behalf-of grant, and not by RFC 8693. */
  onBehalfOf?: true;
  /** What it takes to be given a refresh token. */
  authorizationParams?: Record<string, string>;
}

const ENTRA =
  /^(login\.microsoftonline\.(com|us)|login\.(partner\.microsoftonline|chinacloudapi)\.cn|(login|sts)\.windows\.net|[\w-]+\.(ciamlogin|b2clogin)\.com)$/;
const OKTA = /\.(okta|oktapreview|okta-emea|okta-gov)\.com$/;

/** By the URL of an issuer or of one of its endpoints. */
export function vendorProfile(url: string): VendorProfile {
  const { hostname, pathname } = new URL(url);
  if (ENTRA.test(hostname)) {
    const entra = { noConsentPrompt: true, assertionForEndpoint: true, onBehalfOf: true } as const;
    // Version 1 of its endpoints takes a resource in place of scopes.
    return /\/v2\.0(\/|$)/.test(pathname) ? { ...entra, scopeNamesResource: true, scopeOnRefresh: true } : entra;
  }
  if (OKTA.test(hostname)) return { assertionForEndpoint: true };
  if (hostname === 'accounts.google.com') return { authorizationParams: { access_type: 'offline', prompt: 'consent' } };
  if (/^(www\.)?dropbox\.com$/.test(hostname)) return { authorizationParams: { token_access_type: 'offline' } };
  return {};
}

/** Whether a vendor is known to publish, under the name `named`, metadata whose issuer is `stated`. */
export function isVendorAlias(named: URL, stated: URL): boolean {
  if (stated.protocol !== 'https:') return false;
  if (named.origin === 'https://mcp.slack.com') return stated.href === 'https://slack.com/';
  if (!ENTRA.test(named.hostname) || !ENTRA.test(stated.hostname)) return false;
  // Entra answers for `common`, `organizations` or a domain with a tenant's id, or with a placeholder for one.
  const [tenant = '', statedTenant] = [named, stated].map(({ pathname }) => pathname.toLowerCase().split('/')[1]);
  return tenant === statedTenant || !/^[\da-f-]{36}$/.test(tenant);
}
