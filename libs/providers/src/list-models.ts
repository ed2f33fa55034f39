import { isJsonObject, parseLimitedJson } from '@toolgate/exact-json';
import type { Upstream } from './upstream';

const TIMEOUT_MS = 10_000;
/** Anthropic and Google page their lists, and these are their largest pages. */
const QUERIES = { anthropic: '?limit=1000', google: '?pageSize=1000', openai: '', 'openai-responses': '' };

/** The names that a provider gives for its models. Rejects with an error that is safe to show. */
export function listModels(upstream: Upstream): Promise<string[]> {
  return readList(upstream).catch((error: unknown) => {
    throw upstream.explain(error);
  });
}

async function readList(upstream: Upstream): Promise<string[]> {
  const path = `/models${QUERIES[upstream.provider.kind]}`;
  const response = await upstream.send(path, { timeoutMs: TIMEOUT_MS });
  const list = parseLimitedJson(await response.text());
  const models = isJsonObject(list) ? (list.data ?? list.models) : list;
  if (!Array.isArray(models)) throw upstream.fault('sent no list of models');
  return models.filter(isJsonObject).flatMap(({ id, name }) => {
    if (typeof id === 'string') return [id];
    return typeof name === 'string' ? [name.replace(/^models\//, '')] : [];
  });
}
