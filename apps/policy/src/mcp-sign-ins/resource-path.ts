import { mcpResourcePath } from '@toolgate/contracts';

/** The `mcpResourcePath` that a `resource` parameter names. Undefined if it is not one of the tenant's at this gateway. */
export function resourcePath(resource: string, gatewayUrl: string, tenant: string): string | undefined {
  const href = URL.parse(resource)?.href ?? '';
  const whole = gatewayUrl + mcpResourcePath(tenant, null);
  const rest = href.startsWith(whole) ? /^(?:\/([\w-]{1,64}))?\/?(?:\?[^#]*)?$/.exec(href.slice(whole.length)) : null;
  return rest ? mcpResourcePath(tenant, rest[1]) : undefined;
}
