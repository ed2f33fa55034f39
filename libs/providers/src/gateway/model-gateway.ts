import type { ProviderPolicy } from '@toolgate/contracts';
import type { ModelRequest, ToolDefinition } from '@toolgate/conversation';
import type { EgressResponse } from '@toolgate/egress';
import type { Policy } from '@toolgate/tool-call';
import { listModels } from '../list-models';
import type { Model } from '../model';
import { Upstream, type UpstreamOptions, type UpstreamRequest } from '../upstream';
import type { GatewayParts } from './gateway-parts';
import { Meter } from './meter';
import type { Ledger, ModelCaller, RoundObserver } from './ports';
import { relay, type RelayedRequest } from './relay/relay';
import { RoutedModel } from './routed-model';

export interface ModelGatewayOptions extends UpstreamOptions {
  /** How many times a failed round is tried again. */
  readonly retries: number;
  readonly ledger: Ledger;
  readonly observer: RoundObserver;
}

/** The one way to a provider. Whatever a model answers passes the key's `models`, budgets, usage and fallbacks here. */
export class ModelGateway {
  private readonly parts: GatewayParts;

  constructor(options: ModelGatewayOptions) {
    const { retries, ledger, observer } = options;
    this.parts = {
      meter: new Meter(ledger, observer),
      observer,
      retries,
      upstream: ({ snapshot }, provider) =>
        new Upstream(provider, { entries: snapshot.egress, setting: 'egress' }, options),
    };
  }

  /**
   * Throws a 400 for too many tools, or for a field that the provider's kind cannot honour. What depends on the model
   * or on the conversation is a 400 from `round`, before it sends anything.
   */
  open(caller: ModelCaller, request: ModelRequest, tools: readonly ToolDefinition[]): Model {
    return new RoutedModel(this.parts, caller, request, tools);
  }

  /** Sends a body as it is, once to each route: no call can have run, so the app's own client may retry. */
  relay(caller: ModelCaller, request: RelayedRequest): Promise<void> {
    return relay(this.parts, caller, request);
  }

  /** Asks a provider to count a prompt's tokens, which costs nothing. */
  countTokens(policy: Policy, provider: ProviderPolicy, path: string, sent: UpstreamRequest): Promise<EgressResponse> {
    return this.parts.upstream(policy, provider).relay(path, sent);
  }

  listModels(policy: Policy, provider: ProviderPolicy): Promise<string[]> {
    return listModels(this.parts.upstream(policy, provider));
  }
}
