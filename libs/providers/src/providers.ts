import type { ProviderPolicy } from '@toolgate/contracts';
import type { ModelRequest, ToolDefinition } from '@toolgate/conversation';
import type { Allowance, EgressResponse } from '@toolgate/egress';
import { CHAT_PATH } from './chat/chat-round';
import { listModels } from './list-models';
import type { Model } from './model';
import { AdaptingModel } from './refusals/adapting-model';
import { Upstream, type UpstreamOptions } from './upstream';
import { withRetries } from './with-retries';

export interface ProvidersOptions extends UpstreamOptions {
  /** How many times a failed round is tried again. */
  readonly retries: number;
}

interface Destination {
  readonly provider: ProviderPolicy;
  readonly allow: Allowance;
}

interface RelayedRequest extends Destination {
  /** Follows the base URL. Default: that of Messages for kind `anthropic`, else that of Chat Completions. */
  readonly path?: string;
  readonly body: Buffer;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
}

export class Providers {
  constructor(private readonly options: ProvidersOptions) {}

  /**
   * Throws a 400 for too many tools, or for a field that the provider's kind cannot honour. What depends on the model
   * or on the conversation is a 400 from `round`, before it sends anything.
   */
  open(target: Destination & { request: ModelRequest; tools: readonly ToolDefinition[] }): Model {
    const { provider, allow, request, tools } = target;
    const model = new AdaptingModel(new Upstream(provider, allow, this.options), request, tools);
    const round = withRetries((input, options) => model.round(input, options), this.options.retries);
    return { warnings: model.warnings, round: (input, options = {}) => round(input, options) };
  }

  /** Sends a body as it is, once: no call can have run, so the app's own client may retry. */
  async relay(request: RelayedRequest): Promise<EgressResponse> {
    const upstream = new Upstream(request.provider, request.allow, this.options);
    const path = request.path ?? (request.provider.kind === 'anthropic' ? '/messages' : CHAT_PATH);
    try {
      return await upstream.send(path, request);
    } catch (error) {
      throw upstream.explain(error, request.signal);
    }
  }

  async listModels({ provider, allow }: Destination): Promise<string[]> {
    const upstream = new Upstream(provider, allow, this.options);
    try {
      return await listModels(upstream);
    } catch (error) {
      throw upstream.explain(error);
    }
  }
}
