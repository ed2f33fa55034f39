import { newId, type CallEvent, type Outcome, type OutcomeEvent } from '@toolgate/contracts';
import type { CatalogTool } from '@toolgate/discovery';
import { cleanDefinition } from '../content/clean-definition';
import type { Caller } from '../context/caller';
import { identityFields } from '../context/identity-fields';
import { hintsText } from '../sources/loaded-source';
import type { CallRequest } from './call';
import type { CallInfo, Judged } from './check-call';
import { recordOrigins } from './record-origins';

/** Of a call that was refused, the log keeps this many characters of a name, and of arguments that were not read. */
const MAX_NAME_CHARS = 256;
const MAX_UNREAD_CHARS = 65_536;

/**
 * Tools whose definition is already in their tenant's log, so that later events can omit it. The tool alone is the key,
 * since a catalog belongs to one tenant.
 */
const logged = new WeakSet<CatalogTool>();

export function markDefinitionLogged({ tool }: CallInfo): void {
  if (tool) logged.add(tool);
}

/** The audit event of a checked call. It says `allowed`; a refusal or an approval overwrites the decision's fields. */
export function callEvent(caller: Caller, request: CallRequest, info: CallInfo, callId: string): CallEvent {
  const { policy, loaded, tool } = info;
  const { context } = caller;
  const defined = tool?.request ? undefined : tool;
  const cleaned = defined && loaded && cleanDefinition(defined, loaded.target);
  return {
    type: 'call',
    key: policy.key.name,
    user: context.user,
    call_source: context.callSource,
    conversation: context.conversation,
    metadata: context.metadata,
    run_id: caller.runId,
    model: caller.model,
    nonce: null,
    source: loaded?.label ?? null,
    inline: loaded?.source === null,
    tool: info.toolName.slice(0, MAX_NAME_CHARS),
    method: tool?.request?.method,
    fingerprint: defined?.fingerprint ?? null,
    definition: tool && logged.has(tool) ? undefined : cleaned?.definitionText,
    annotations: loaded && tool ? hintsText(loaded, tool) : '{}',
    arguments: info.args?.text ?? (request.arguments.slice(0, MAX_UNREAD_CHARS) || '{}'),
    run: info.facts,
    ...recordOrigins(info),
    decision: 'allowed',
    rule: null,
    reason: null,
    approval_id: null,
    approver: null,
    approval_reason: null,
    policy_revision: policy.snapshot.revision,
    prompt: policy.snapshot.record_prompts ? caller.prompt() : null,
    ...identityFields(policy.identity),
    ...envelope(policy.snapshot, callId),
    ...judgedFields(info.judged),
  };
}

/** The event has the time that rules saw as `now`, so that a replay sees the same. */
function judgedFields(judged: Judged | undefined): Partial<CallEvent> {
  if (!judged) return {};
  const { time, monitored, totals } = judged;
  return {
    time: new Date(time).toISOString(),
    ...(monitored.length > 0 && { monitored }),
    ...(totals.length > 0 && { totals }),
  };
}

export function envelope(
  { tenant }: { tenant: string },
  callId: string,
): Pick<CallEvent, 'version' | 'id' | 'tenant' | 'time' | 'call_id'> {
  return { version: 1, id: newId('evt'), tenant, time: new Date().toISOString(), call_id: callId };
}

export function outcomeEvent(
  intent: Pick<CallEvent, 'tenant' | 'call_id'>,
  outcome: Outcome,
  details: Pick<OutcomeEvent, 'result' | 'flags' | 'duration_ms'> = { result: null, flags: [], duration_ms: null },
): OutcomeEvent {
  return { type: 'outcome', outcome, ...details, ...envelope(intent, intent.call_id) };
}
