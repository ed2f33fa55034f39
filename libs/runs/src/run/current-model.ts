import { ToolgateError, type Snapshot } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { pickProvider, type Model, type ModelCaller, type ModelGateway } from '@toolgate/providers';
import type { Policy } from '@toolgate/tool-call';
import type { RunRequest } from './run-request';

/** The request's model with a list of tools. It is opened anew when that or policy changes, so each round obeys both. */
export function currentModel(
  models: ModelGateway,
  caller: Omit<ModelCaller, 'policy'>,
  request: RunRequest,
): (policy: Policy, tools: readonly ToolDefinition[]) => Model {
  let latest: { snapshot: Snapshot; tools: readonly ToolDefinition[]; model: Model } | undefined;
  return (policy, tools) => {
    if (latest?.snapshot === policy.snapshot && latest.tools === tools) return latest.model;
    const { kind } = caller.client.onlyRoute?.provider ?? pickProvider(policy, request.model.model);
    if ((request.readFor ?? kind) !== kind) {
      throw new ToolgateError('provider_error', "The model's provider was replaced. Send the same request again.");
    }
    latest = { snapshot: policy.snapshot, tools, model: models.open({ ...caller, policy }, request.model, tools) };
    return latest.model;
  };
}
