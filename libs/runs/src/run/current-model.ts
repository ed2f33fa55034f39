import { ToolgateError, type ProviderPolicy, type Snapshot } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { pickProvider, type Model, type Providers } from '@toolgate/providers';
import type { RunRequest } from './run-request';

export interface OpenModel {
  readonly provider: ProviderPolicy;
  readonly model: Model;
}

/** The request's model under a snapshot. It is opened anew when policy changes, so each round obeys the current one. */
export function currentModel(
  providers: Providers,
  request: RunRequest,
  tools: readonly ToolDefinition[],
): (snapshot: Snapshot) => OpenModel {
  let latest: (OpenModel & { snapshot: Snapshot }) | undefined;
  return (snapshot) => {
    if (latest?.snapshot === snapshot) return latest;
    const provider = pickProvider(snapshot, request.model.model);
    if ((request.readFor ?? provider.kind) !== provider.kind) {
      throw new ToolgateError('provider_error', "The model's provider was replaced. Send the same request again.");
    }
    const allow = { entries: snapshot.egress, setting: 'egress' } as const;
    return (latest = { snapshot, provider, model: providers.open({ provider, allow, request: request.model, tools }) });
  };
}
