import type { ProviderOptions, ProviderPolicy } from '@toolgate/contracts';
import type { Hint } from './hints/drop-hint';

/** What a provider needs done differently, beyond its options. It follows from the host, or from a refusal. */
interface Quirks {
  /** OpenAI's reasoning models refuse `max_tokens`, and many compatible servers know nothing else. */
  readonly max_tokens_field: 'max_tokens' | 'max_completion_tokens';
  readonly seed_field: 'seed' | 'random_seed';
  /** Which rounds of kind `openai` go to the Responses API. */
  readonly responses: 'none' | 'with-tools' | 'all';
  readonly refused_hints: readonly Hint[];
  readonly stream_options: boolean;
  /** Whether it may be asked to cache a prompt. */
  readonly cache_marks: boolean;
  /** Whether it may be asked for its reasoning in encrypted form. */
  readonly encrypted_reasoning: boolean;
  /** Whether its Responses API knows the app's tools that are not plain functions, and their items. */
  readonly typed_tools: boolean;
  /** Whether a round may have both tools and a response format. */
  readonly format_with_tools: boolean;
  /** Whether a Chat Completions tool choice may name tools. */
  readonly named_choice: boolean;
  /** What these must match. Any other is replaced on the way there, and a name is restored on the way back. */
  readonly call_id?: RegExp;
  readonly tool_name: RegExp;
  readonly property_name?: RegExp;
  /** With `unknown`, those that the app wrote in the provider's own dialect stay as they are, and the rest go first. */
  readonly system_messages: 'anywhere' | 'unknown' | 'one' | 'none';
  /** The user and the model must take turns, and only the model may follow a tool. */
  readonly alternating: boolean;
  /** Every round of calls needs one of Gemini's signatures, or its placeholder. */
  readonly thought_signatures: boolean;
  /** These three are of Chat Completions messages: fields that OpenAI lacks, `""`, and `null` or a list as content. */
  readonly extra_fields: boolean;
  readonly empty_content: boolean;
  readonly structured_content: boolean;
}

/** A provider's options with their defaults filled in. */
export interface ProviderProfile extends Required<Omit<ProviderOptions, 'api_key_header' | 'timeout_seconds'>>, Quirks {
  readonly api_key_header: string | undefined;
}

/** Mistral's rule, which is the narrowest. */
export const SHORT_CALL_ID = /^[A-Za-z0-9]{9}$/;
export const LETTER_FIRST = /^[A-Za-z_][\w-]{0,63}$/;
export const ANTHROPIC_PROPERTY = /^[\w.-]{1,64}$/;

const USUAL: Quirks = {
  max_tokens_field: 'max_tokens',
  seed_field: 'seed',
  responses: 'none',
  refused_hints: [],
  stream_options: true,
  cache_marks: true,
  encrypted_reasoning: true,
  typed_tools: true,
  format_with_tools: true,
  named_choice: true,
  tool_name: /^[\w-]{1,64}$/,
  system_messages: 'unknown',
  alternating: false,
  thought_signatures: false,
  extra_fields: true,
  empty_content: true,
  structured_content: true,
};

type Defaults = Partial<ProviderProfile>;

const GEMINI_NAMES: Defaults = { tool_name: LETTER_FIRST, property_name: /^[A-Za-z_]\w{0,63}$/ };
const OPENAI: Defaults = {
  max_tools: 128,
  max_tokens_field: 'max_completion_tokens',
  responses: 'with-tools',
  call_id: /^.{1,40}$/s,
  system_messages: 'anywhere',
};
const OPENAI_HINTS: Hint[] = ['verbosity', 'promptCacheKey', 'promptCacheRetention', 'safetyIdentifier'];

/** For the two kinds that speak OpenAI's APIs. */
const BY_HOST: readonly (readonly [RegExp, Defaults])[] = [
  [/(^|\.)api\.openai\.com$/, OPENAI],
  [/\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us)$/, { ...OPENAI, api_key_header: 'api-key' }],
  [
    /^generativelanguage\.googleapis\.com$/,
    { schema_profile: 'gemini', thought_signatures: true, refused_hints: OPENAI_HINTS },
  ],
  [/^api\.deepseek\.com$/, { max_tools: 128, images: false, reasoning_content: true }],
  [/^api\.moonshot\.(ai|cn)$/, { tool_name: LETTER_FIRST, empty_content: false }],
  [
    /^(api|codestral)\.mistral\.ai$/,
    {
      ...{ call_id: SHORT_CALL_ID, system_messages: 'one', alternating: true },
      ...{ extra_fields: false, empty_content: false, stream_options: false, seed_field: 'random_seed' },
      refused_hints: [...OPENAI_HINTS, 'serviceTier'],
    },
  ],
];

const BY_KIND: Record<ProviderPolicy['kind'], Defaults> = {
  openai: {},
  'openai-responses': { call_id: /^.{1,64}$/s, system_messages: 'anywhere' },
  anthropic: { api_key_header: 'x-api-key', call_id: /^[\w-]{1,64}$/, property_name: ANTHROPIC_PROPERTY },
  google: { api_key_header: 'x-goog-api-key', ...GEMINI_NAMES },
};

export function providerProfile({ kind, base_url, options }: ProviderPolicy): ProviderProfile {
  const { hostname } = new URL(base_url);
  const ofHost = kind.startsWith('openai') ? BY_HOST.find(([host]) => host.test(hostname))?.[1] : undefined;
  const given = { ...ofHost, ...BY_KIND[kind], ...options };
  const schemaProfile = given.schema_profile ?? 'standard';
  return {
    ...USUAL,
    ...(schemaProfile === 'gemini' && GEMINI_NAMES),
    ...given,
    max_tools: given.max_tools ?? Infinity,
    max_description_length: given.max_description_length ?? Infinity,
    schema_profile: schemaProfile,
    empty_properties: given.empty_properties ?? schemaProfile === 'standard',
    images: given.images ?? true,
    reasoning_content: given.reasoning_content ?? false,
    api_key_header: given.api_key_header,
  };
}
