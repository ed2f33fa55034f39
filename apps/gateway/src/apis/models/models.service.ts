import { Injectable } from '@nestjs/common';
import type { ProviderPolicy, Snapshot } from '@toolgate/contracts';
import { matchesAnyPattern } from '@toolgate/decision';
import { pickProvider, Providers } from '@toolgate/providers';
import type { HttpExchange } from '../../http/http-exchange';

const LIST_TTL_MS = 60_000;

@Injectable()
export class ModelsService {
  private readonly lists = new WeakMap<ProviderPolicy, { until: number; names: Promise<string[]> }>();

  constructor(private readonly providers: Providers) {}

  /** A provider is asked only to fill in its patterns. Its failure is an error only if nothing else is left to list. */
  async list(exchange: HttpExchange): Promise<void> {
    const { snapshot } = exchange.policy;
    const asked = await Promise.allSettled(snapshot.providers.map((provider) => this.matching(snapshot, provider)));
    const names = new Set([
      ...snapshot.providers.flatMap(({ models }) => models.filter((name) => !name.includes('*'))),
      ...asked.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : [])),
    ]);
    const failure = asked.find((answer) => answer.status === 'rejected');
    if (failure && names.size === 0) throw failure.reason;
    exchange.sendJson({ object: 'list', data: Array.from(names, (id) => describe(exchange, id)) });
  }

  find(exchange: HttpExchange, id: string): void {
    exchange.sendJson(describe(exchange, id));
  }

  private async matching({ egress }: Snapshot, provider: ProviderPolicy): Promise<string[]> {
    if (!provider.models.some((name) => name.includes('*'))) return [];
    let list = this.lists.get(provider);
    if (!list || list.until < Date.now()) {
      const names = this.providers.listModels({ provider, allow: { entries: egress, setting: 'egress' } });
      names.catch(() => this.lists.delete(provider));
      this.lists.set(provider, (list = { until: Date.now() + LIST_TTL_MS, names }));
    }
    return (await list.names).filter((name) => matchesAnyPattern(provider.models, name));
  }
}

/** Anthropic's clients ask at the same path, and read other fields. */
function describe(exchange: HttpExchange, id: string): object {
  const model = { id, object: 'model', created: 0, owned_by: pickProvider(exchange.policy.snapshot, id).name };
  if (exchange.header('anthropic-version') === undefined) return model;
  return { ...model, type: 'model', display_name: id, created_at: '1970-01-01T00:00:00Z' };
}
