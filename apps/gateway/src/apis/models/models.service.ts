import { Injectable } from '@nestjs/common';
import type { ProviderPolicy } from '@toolgate/contracts';
import { matchesAnyPattern } from '@toolgate/decision';
import { mayUseModel, ModelGateway, pickProvider } from '@toolgate/providers';
import type { Policy } from '@toolgate/tool-call';
import type { HttpExchange } from '../../http/http-exchange';

const LIST_TTL_MS = 60_000;

@Injectable()
export class ModelsService {
  private readonly lists = new WeakMap<ProviderPolicy, { until: number; names: Promise<string[]> }>();

  constructor(private readonly models: ModelGateway) {}

  /** A provider is asked only to fill in its patterns. Its failure is an error only if nothing else is left to list. */
  async list(exchange: HttpExchange): Promise<void> {
    const { policy } = exchange;
    const { snapshot } = policy;
    const asked = await Promise.allSettled(snapshot.providers.map((provider) => this.matching(policy, provider)));
    const names = new Set([
      ...snapshot.providers.flatMap(({ models }) => models.filter((name) => !name.includes('*'))),
      ...asked.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : [])),
    ]);
    const failure = asked.find((answer) => answer.status === 'rejected');
    if (failure && names.size === 0) throw failure.reason;
    const allowed = [...names].filter((id) => mayUseModel(policy, id));
    exchange.sendJson({ object: 'list', data: allowed.map((id) => describe(exchange, id)) });
  }

  find(exchange: HttpExchange, id: string): void {
    exchange.sendJson(describe(exchange, id));
  }

  private async matching(policy: Policy, provider: ProviderPolicy): Promise<string[]> {
    if (!provider.models.some((name) => name.includes('*'))) return [];
    let list = this.lists.get(provider);
    if (!list || list.until < Date.now()) {
      const names = this.models.listModels(policy, provider);
      names.catch(() => this.lists.delete(provider));
      this.lists.set(provider, (list = { until: Date.now() + LIST_TTL_MS, names }));
    }
    return (await list.names).filter((name) => matchesAnyPattern(provider.models, name));
  }
}

/** Anthropic's clients ask at the same path, and read other fields. */
function describe(exchange: HttpExchange, id: string): object {
  const model = { id, object: 'model', created: 0, owned_by: pickProvider(exchange.policy, id).name };
  if (exchange.header('anthropic-version') === undefined) return model;
  return { ...model, type: 'model', display_name: id, created_at: '1970-01-01T00:00:00Z' };
}
