import { legibleScalars, recordedTrust, type Facts, type RuleTarget } from '@toolgate/decision';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import type { FoldedCall } from './fold-call';

/**
 * What rules saw of a logged call. Null for one that was refused before it had a tool and arguments.
 * `onUnknown` is told when a rule asks about a value whose origin was not recorded.
 */
export function factsOfCall(call: FoldedCall, onUnknown?: () => void): { target: RuleTarget; facts: Facts } | null {
  const { source, tool, key, user, call_source, erased } = call;
  const [args, annotations] = erased ? [{}, {}] : [call.arguments, call.annotations];
  if (source === null || !isJsonObject(args) || !isJsonObject(annotations)) return null;
  return {
    target: { label: source, tool: { name: tool, annotations: call.inline ? {} : annotations }, key },
    facts: {
      args,
      user,
      identity: call.user_verified ? { groups: call.groups, claims: call.claims as JsonObject } : undefined,
      call_source,
      metadata: call.metadata ?? {},
      run: call.run ?? { called: [], tainted: false },
      time: Date.parse(call.judged.time),
      trusted: recordedTrust(
        call.redacted ? { values: legibleScalars(args).map(([, value]) => value) } : args,
        { origins: call.origins ?? [], trusted_values: call.trusted_values ?? {} },
        onUnknown,
      ),
      erased,
    },
  };
}
