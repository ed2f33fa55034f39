import { hasOAuthSecret, invalidField, withStoredOAuthSecrets, type SourceInput } from '@toolgate/contracts';
import { redactPatternProblem } from '@toolgate/decision';
import { givenAgain, keptHeaders, keptSecret, keptUrl } from '../changes/resources/kept-secrets';
import type { SourceConfig } from './open-source';
import { leadsCredentialsAway, openApiConfig } from './openapi/openapi-config';

/** What to store for this input. Throws a 400 for fields that do not fit together. */
export function sourceWithStoredSecrets(input: SourceInput, previous: SourceConfig | null): SourceConfig {
  const openapi = openApiConfig(input, previous?.openapi);
  if (input.url === null && input.command === null)
    throw invalidField('url', 'is required, unless the source is a command');
  if (input.url !== null && input.command !== null)
    throw invalidField('command', 'a source has a command or a URL, not both');
  const url = input.url === null ? null : keptUrl('url', input.url, previous?.url, input.mask);
  const moved =
    url !== previous?.url || input.command !== previous.command || leadsCredentialsAway(url, openapi, previous.openapi);
  const oauthSecret = previous?.oauth && hasOAuthSecret(previous.oauth);
  if (moved && oauthSecret && input.oauth === undefined) throw givenAgain('oauth');
  const oauth = input.oauth === undefined ? previous?.oauth : input.oauth;
  const config = {
    ...input,
    url,
    openapi,
    headers: keptHeaders(input.headers, previous?.headers ?? {}, moved),
    oauth: oauth ? withStoredOAuthSecrets(oauth, previous?.oauth ?? null, moved) : null,
    hook_key: keptSecret('hook_key', input.hook_key, previous?.hook_key, moved),
    allowed_resources: keptIfClosed(input.allowed_resources, previous?.allowed_resources),
    allowed_prompts: keptIfClosed(input.allowed_prompts, previous?.allowed_prompts),
  };
  requireCoherent(config);
  requireKnownMaskNames(config);
  return config;
}

/** An empty allowlist stays unless it is replaced, so that a file which does not know the field opens nothing. */
function keptIfClosed(given: string[] | null | undefined, stored: string[] | null | undefined): string[] | null {
  return given === undefined && stored?.length === 0 ? stored : (given ?? null);
}

function requireCoherent(config: SourceConfig): void {
  const headerNames = Object.keys(config.headers).map((name) => name.toLowerCase());
  const httpOnly = {
    headers: headerNames.length > 0,
    oauth: config.oauth !== null,
    transport: config.transport !== 'auto',
    sse_message_path: config.sse_message_path !== null,
  };
  for (const [field, isSet] of Object.entries(httpOnly)) {
    if (isSet && config.command !== null) throw invalidField(field, 'is only for a source with a URL');
  }
  if (config.oauth && headerNames.includes('authorization')) {
    throw invalidField('oauth', 'cannot be used beside a stored Authorization header');
  }
  const lists = { redact: config.redact, 'redact_arguments.patterns': config.redact_arguments?.patterns ?? [] };
  for (const [field, patterns] of Object.entries(lists)) {
    for (const [index, pattern] of patterns.entries()) {
      const problem = redactPatternProblem(pattern);
      if (problem) throw invalidField(`${field}[${index}]`, problem);
    }
  }
}

/** The refusal lists no names, since those of a query are as secret as the rest of it. */
function requireKnownMaskNames({ url, headers, mask }: SourceConfig): void {
  const names = Object.keys(mask);
  if (names.length === 0) return;
  if (url === null) throw invalidField('mask', "for a command, set it in the gateway's TOOLGATE_COMMANDS_FILE");
  const { pathname, searchParams } = new URL(url);
  const places = pathname.split('/').flatMap((segment, place) => (segment === '' ? [] : `/${place}`));
  const known = new Set([...Object.keys(headers), ...searchParams.keys(), ...places].map((name) => name.toLowerCase()));
  const seen = new Set<string>();
  for (const name of names) {
    const [field, lowerName] = [`mask.${name}`, name.toLowerCase()];
    if (seen.has(lowerName)) throw invalidField(field, 'repeats a name in another case');
    if (!known.has(lowerName)) {
      throw invalidField(field, 'must name a stored header, a query parameter, or a path segment by its place, as /1');
    }
    seen.add(lowerName);
  }
}
