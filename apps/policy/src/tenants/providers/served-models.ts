import { isDemoUrl, ToolgateError, type ProviderPolicy, type TenantModels } from '@toolgate/contracts';
import type { Egress } from '@toolgate/egress';
import { bestMatch, listModels, Upstream } from '@toolgate/providers';

const LIMITS = { timeoutMs: 10_000, maxResponseBytes: 16 * 2 ** 20 };
const MAX_PER_PROVIDER = 2000;

/** A provider's list does not say what a model is for, so its name has to. */
const NOT_FOR_CHAT =
  /embed|rerank|moderation|guard|whisper|transcri|tts|speech|audio|realtime|dall-e|image|sora|veo-|davinci|babbage|turbo-instruct|codex|search|computer-use/i;
const UNSTABLE = /\b(preview|exp)\b/i;
const CHEAP = /\b(mini|haiku|flash|small)\b/i;

/** The lowest suits a first request best. */
function rankOf(id: string, { models, base_url }: ProviderPolicy): number {
  if (isDemoUrl(base_url)) return 5;
  if (NOT_FOR_CHAT.test(id)) return 4;
  if (models.includes(id)) return 0;
  return UNSTABLE.test(id) ? 3 : CHEAP.test(id) ? 1 : 2;
}

/** The models that requests can name. `providers` are in routing order, and each is asked only to fill in its patterns. */
export async function servedModels(
  providers: readonly ProviderPolicy[],
  egress: Egress,
  entries: string[],
): Promise<TenantModels> {
  const warnings: string[] = [];
  const ask = (provider: ProviderPolicy): Promise<string[]> =>
    listModels(new Upstream(provider, { entries, setting: 'egress' }, { egress, ...LIMITS })).catch(
      (error: unknown) => {
        if (!(error instanceof ToolgateError)) throw error;
        warnings.push(`The provider '${provider.name}' did not list its models. ${error.message}`);
        return [];
      },
    );

  const lists = providers.map(async (provider) => {
    const named = provider.models.filter((name) => !name.includes('*'));
    const listed = named.length < provider.models.length ? await ask(provider) : [];
    return [...new Set([...named, ...listed.slice(0, MAX_PER_PROVIDER)])]
      .filter((id) => bestMatch(providers, id) === provider)
      .map((id) => ({ id, provider: provider.name, rank: rankOf(id, provider) }));
  });
  const ranked = (await Promise.all(lists)).flat().sort((a, b) => a.rank - b.rank);
  return { data: ranked.map(({ rank: _rank, ...model }) => model), warnings };
}
