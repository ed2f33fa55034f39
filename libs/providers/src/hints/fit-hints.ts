import { hash } from 'node:crypto';
import type { Dialect, ModelRequest } from '@toolgate/conversation';
import { cannotHonour } from '../cannot-honour';
import type { ProviderProfile } from '../provider-profile';
import { droppedHint, warningsFor, withSetting, type Hint } from './drop-hint';

/** The hints that a dialect has no field for. */
const LACKING: Record<Dialect, readonly Hint[]> = {
  openai: ['topK'],
  'openai-responses': ['topK', 'seed', 'presencePenalty', 'frequencyPenalty'],
  anthropic: ['seed', 'presencePenalty', 'frequencyPenalty', 'verbosity', 'promptCacheKey', 'promptCacheRetention'],
  google: ['parallelToolCalls', 'verbosity', 'promptCacheKey', 'promptCacheRetention', 'safetyIdentifier'],
};
const MAX_ID_LENGTH = 64;

/**
 * The request with only the hints that the provider takes, and a warning for each other. Throws a 400 for a field that
 * would change the answer's meaning and that the provider's dialect lacks.
 */
export function fitHints(
  given: ModelRequest,
  kind: Dialect,
  profile: ProviderProfile,
  hasTools: boolean,
): { request: ModelRequest; warnings: string[] } {
  const foreign = given.dialect !== kind;
  const [field] = given.dialectOnly;
  if (foreign && field !== undefined) throw cannotHonour(field, kind);

  let request = foreign ? translated(given, kind) : given;
  const warnings = [...(given.droppedHints ?? []), ...((foreign && given.dialectHints) || [])].map(droppedHint);
  for (const hint of foreign ? [...LACKING[kind], ...profile.refused_hints] : profile.refused_hints) {
    if (request.settings[hint] === undefined) continue;
    if (hasTools || hint !== 'parallelToolCalls') warnings.push(...warningsFor(request, hint));
    request = withSetting(request, hint);
  }
  return { request, warnings };
}

function translated(given: ModelRequest, kind: Dialect): ModelRequest {
  let request = given;
  // OpenAI refuses a long id, and Anthropic one that looks like an address.
  for (const hint of ['safetyIdentifier', 'promptCacheKey'] as const) {
    const id = request.settings[hint];
    if (id && (id.length > MAX_ID_LENGTH || id.includes('@'))) request = withSetting(request, hint, hash('sha256', id));
  }
  const { thinkingBudgetTokens: budget, reasoningEffort, ...settings } = request.settings;
  if (budget === undefined || !kind.startsWith('openai')) return request;
  const effort = budget < 4096 ? 'low' : budget < 16_384 ? 'medium' : 'high';
  const { fieldNames } = request;
  return {
    ...request,
    settings: { ...settings, reasoningEffort: reasoningEffort ?? effort },
    fieldNames: reasoningEffort ? fieldNames : { ...fieldNames, reasoningEffort: fieldNames.thinkingBudgetTokens },
  };
}
