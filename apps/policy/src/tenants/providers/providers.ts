import { Injectable } from '@nestjs/common';
import {
  maskUrl,
  providerInputSchema,
  type ProviderInput,
  type ProviderKind,
  type ProviderPolicy,
} from '@toolgate/contracts';
import { keptSecret, keptUrl, maskSecret } from '../../changes/resources/kept-secrets';
import { NamedResources, type ResourceKind } from '../../changes/resources/named-resources';
import { requireSingleModels } from '../../changes/resources/require-single-models';
import { ResourceSupport } from '../../changes/resources/resource-support';
import { providerWarnings } from './provider-warnings';

type ProviderConfig = Omit<ProviderPolicy, 'name'>;

const VENDOR_URLS: Record<ProviderKind, string> = {
  openai: 'https://api.openai.com/v1',
  'openai-responses': 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
  google: 'https://generativelanguage.googleapis.com/v1beta',
};

export const providerKind: ResourceKind<ProviderInput, ProviderConfig> = {
  kind: 'provider',
  nameField: 'name',
  schema: providerInputSchema,
  sealedFields: ['base_url', 'api_key'],
  keptFields: ['api_key'],
  addedFields: { fallbacks: [] },
  table: (tx) => tx.provider,
  withStoredSecrets(input, previous) {
    requireSingleModels(input.models, previous?.models);
    const base_url = keptUrl('base_url', input.base_url ?? VENDOR_URLS[input.kind], previous?.base_url);
    const api_key = keptSecret('api_key', input.api_key, previous?.api_key, base_url !== previous?.base_url);
    return { ...input, base_url, api_key };
  },
  view: ({ kind, base_url, api_key, ...rest }) => ({
    kind,
    base_url: maskUrl(base_url),
    api_key: maskSecret(api_key),
    ...rest,
  }),
  addresses: ({ base_url }) => ({ base_url }),
};

@Injectable()
export class Providers extends NamedResources<ProviderInput, ProviderConfig> {
  constructor(support: ResourceSupport) {
    super(providerKind, support);
  }

  /** What would do nothing if this provider were saved. */
  async warnings(tenant: string, name: string, draft: ProviderConfig): Promise<string[]> {
    const stored = await this.all(this.support.database, tenant);
    const others = Object.fromEntries(stored.map((provider) => [provider.name, provider.config]));
    return providerWarnings({ ...others, [name]: draft }, [name]);
  }
}
