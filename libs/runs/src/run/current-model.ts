import { ToolgateError, type ProviderPolicy, type Snapshot } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { pickProvider, type Model, type Providers } from '@toolgate/providers';
import type { RunRequest } from './run-request';

export interface OpenModel {
  readonly provider: ProviderPolicy;
  readonly model: Model;
}

/**
 * The request's model under a snapshot, with a list of tools. It is opened anew when either changes, so each round obeys
 * the current policy.
 */
export function currentModel(
  providers: Providers,
  request: RunRequest,
): (snapshot: Snapshot, tools: readonly ToolDefinition[]) => OpenModel {
  let latest: (OpenModel & { snapshot: Snapshot; tools: readonly ToolDefinition[] }) | undefined;
  return (snapshot, tools) => {
    if (latest?.snapshot === snapshot && latest.tools === tools) return latest;
    const provider = pickProvider(snapshot, request.model.model);
    if ((request.readFor ?? provider.kind) !== provider.kind) {
      throw new ToolgateError('provider_error', "The model's provider was replaced. Send the same request again.");
    }
    const allow = { entries: snapshot.egress, setting: 'egress' } as const;
    return (latest = {
      snapshot,
      tools,
      provider,
      model: providers.open({ provider, allow, request: request.model, tools }),
    });
  };
}
