import type { ProviderOptions, ProviderPolicy } from '@toolgate/contracts';

/** A provider's options with their defaults filled in. */
export interface ProviderProfile extends Required<Omit<ProviderOptions, 'api_key_header'>> {
  readonly api_key_header: string | undefined;
  /** OpenAI's reasoning models refuse `max_tokens`, and many compatible servers know nothing else. */
  readonly max_tokens_field: 'max_tokens' | 'max_completion_tokens';
}

const OPENAI: Partial<ProviderProfile> = { max_tools: 128, max_tokens_field: 'max_completion_tokens' };

const BY_HOST: readonly (readonly [RegExp, Partial<ProviderProfile>])[] = [
  [/(^|\.)api\.openai\.com$/, OPENAI],
  [/\.(openai|cognitiveservices)\.azure\.com$/, { ...OPENAI, api_key_header: 'api-key' }],
  [/^generativelanguage\.googleapis\.com$/, { schema_profile: 'gemini' }],
  [/^api\.deepseek\.com$/, { max_tools: 128, images: false, reasoning_content: true }],
];

const KEY_HEADERS: Partial<Record<ProviderPolicy['kind'], string>> = {
  anthropic: 'x-api-key',
  google: 'x-goog-api-key',
};

export function providerProfile({ kind, base_url, options }: ProviderPolicy): ProviderProfile {
  const { hostname } = new URL(base_url);
  const given = { ...BY_HOST.find(([host]) => host.test(hostname))?.[1], ...options };
  const schemaProfile = given.schema_profile ?? (kind === 'google' ? 'gemini' : 'standard');
  return {
    max_tools: given.max_tools ?? Infinity,
    max_description_length: given.max_description_length ?? Infinity,
    schema_profile: schemaProfile,
    empty_properties: given.empty_properties ?? schemaProfile === 'standard',
    images: given.images ?? true,
    reasoning_content: given.reasoning_content ?? false,
    api_key_header: given.api_key_header ?? KEY_HEADERS[kind],
    max_tokens_field: given.max_tokens_field ?? 'max_tokens',
  };
}
