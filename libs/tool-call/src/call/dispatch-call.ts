import { ToolgateError, type CallEvent, type Outcome } from '@toolgate/contracts';
import { matchesAnyPattern } from '@toolgate/decision';
import type { JsonObject } from '@toolgate/exact-json';
import { McpFailure } from '@toolgate/mcp-transport';
import type { Caller } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import type { CallRecorder, CallRequest } from './call';
import { callTimeLimits } from './call-time-limits';
import { covers } from './check-approval';
import { judgeCall, type Permitted, type Route } from './check-call';
import { shownProgress } from './shown-progress';

export interface Answer {
  /** The server's result, or one that tells of the failure. */
  readonly result: JsonObject;
  /** Set when there was no result. */
  readonly outcome?: Outcome;
  readonly failure?: McpFailure;
  readonly sessionLost?: boolean;
  /** What stops the run, once the outcome is recorded. */
  readonly fatal?: { error: unknown };
}

export interface Dispatch {
  readonly runtime: ToolRuntime;
  readonly caller: Caller;
  readonly route: Route;
  readonly call: Permitted;
  readonly request: CallRequest;
  readonly recorder: CallRecorder;
  /** The names of the rules that its approval satisfies. */
  readonly approvedUnder: readonly string[];
}

class Overruled extends Error {}

/** Sends a call whose intent is durable, once. It never throws, so that every intent gets its outcome. */
export async function dispatchCall(dispatch: Dispatch, intent: CallEvent): Promise<Answer> {
  const { runtime, route, call, request, recorder } = dispatch;
  let sent = false;
  try {
    return await route.source.connection(call.bound).callTool({
      name: call.tool.name,
      argumentsText: call.args.text,
      inputSchema: call.tool.inputSchema,
      signal: request.signal,
      round: `${dispatch.caller.runId} ${request.step}`,
      onProgress:
        request.onProgress &&
        ((params) => {
          const shown = shownProgress(params, call.bound);
          if (shown) request.onProgress?.(shown);
        }),
      ...callTimeLimits(runtime.limits, call.bound.source),
      meta: async () => {
        sent = false;
        const meta = await runtime.callMeta.build({
          tenant: intent.tenant,
          source: call.bound.source,
          tool: call.tool.name,
          argumentsText: call.args.text,
          callId: intent.call_id,
          nonce: intent.nonce as string,
          approver: intent.approver,
          ...dispatch.caller.context,
        });
        return request.traceparent ? { ...meta, traceparent: request.traceparent } : meta;
      },
      beforeSend: async () => {
        sent = false;
        await confirm(dispatch);
        recorder.beforeSend();
        sent = true;
      },
    });
  } catch (error) {
    if (error instanceof McpFailure) return { ...failed(outcomeOf(error), error.message), failure: error };
    if (error instanceof Overruled) return failed('not_run', error.message);
    if (error instanceof ToolgateError && error.status === 424) return failed('failed', error.message);
    return { ...failed(sent ? 'unknown' : 'not_run', 'the run was interrupted'), fatal: { error } };
  }
}

/** Whether the answer may hold text that the server wrote: a result, or a failure that quotes it. */
export function quotesServer({ outcome, failure }: Answer): boolean {
  return outcome === undefined || (failure !== undefined && ['rpc', 'http', 'protocol'].includes(failure.kind));
}

/** Only the operator can say that a tool may be sent twice; a server's own hint does not count. */
export function mayResend({ call }: Dispatch, { failure }: Answer): boolean {
  return (
    failure?.delivery === 'unknown' &&
    !['aborted', 'timeout', 'too_large'].includes(failure.kind) &&
    call.bound.source !== null &&
    matchesAnyPattern(call.bound.source.retry_safe_tools, call.tool.name)
  );
}

/** Writing the intent, opening a session and fetching a token take time, in which policy may have changed or gone stale. */
async function confirm({ runtime, caller, route, call, request, approvedUnder }: Dispatch): Promise<void> {
  if ((await caller.policy()).snapshot === call.policy.snapshot) return;
  const again = await judgeCall(caller, route, request, call.facts, runtime.limits.argumentBytes);
  if (again.refusal) throw new Overruled(again.refusal.message);
  if (!covers(approvedUnder, again)) throw new Overruled('a new rule demands an approval; call it again');
}

function outcomeOf({ kind, delivery }: McpFailure): Outcome {
  if (delivery === 'unknown') return 'unknown';
  return delivery === 'not_sent' && kind === 'aborted' ? 'not_run' : 'failed';
}

function failed(outcome: Outcome, why: string): Answer {
  const text = `Error: the call ${outcome === 'not_run' ? 'was not run' : 'failed'}: ${why.replace(/\.$/, '')}.`;
  return { outcome, result: { isError: true, content: [{ type: 'text', text }] } };
}
