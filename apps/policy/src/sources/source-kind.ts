import { maskUrl, SECRET_MASK, sourceInputSchema, sourceOAuthView, type SourceInput } from '@toolgate/contracts';
import { maskSecret } from '../changes/resources/kept-secrets';
import type { ResourceKind } from '../changes/resources/named-resources';
import type { SourceConfig } from './open-source';
import { openApiView } from './openapi/openapi-config';
import { sourceWithStoredSecrets } from './source-config';

export const sourceKind: ResourceKind<SourceInput, SourceConfig> = {
  kind: 'source',
  nameField: 'label',
  schema: sourceInputSchema,
  sealedFields: ['url', 'openapi', 'headers', 'oauth', 'hook_key'],
  keptFields: [
    'headers',
    'hook_key',
    'oauth',
    'oauth.client_secret',
    'oauth.private_key',
    'oauth.token_params',
    'allowed_resources',
    'allowed_prompts',
  ],
  table: (tx) => tx.source,
  withStoredSecrets: sourceWithStoredSecrets,
  view: ({ url, openapi, headers, oauth, hook_key, ...settings }) => ({
    url: url && maskUrl(url, settings.mask),
    ...(openapi && { openapi: openApiView(openapi) }),
    headers: Object.fromEntries(Object.keys(headers).map((name) => [name, SECRET_MASK])),
    oauth: oauth && sourceOAuthView(oauth),
    hook_key: maskSecret(hook_key),
    ...settings,
  }),
  addresses: ({ url, openapi, oauth }) => ({
    url,
    'openapi.url': openapi?.url,
    'oauth.issuer': oauth?.issuer,
    'oauth.token_endpoint': oauth?.token_endpoint,
  }),
};
