import { ToolgateError, type CallEvent, type HoldingRule, type Outcome } from '@toolgate/contracts';
import { matchesAnyPattern } from '@toolgate/decision';
import { roundDecimals, type JsonObject } from '@toolgate/exact-json';
import { McpFailure, type ToolCall } from '@toolgate/mcp-transport';
import { cleanServerText } from '../content/clean-definition';
import type { Caller } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { NotConnected } from '../sources/credentials/not-connected';
import { isUntrustedTool } from '../sources/loaded-source';
import type { CallRecorder, CallRequest } from './call';
import { callTimeLimits } from './call-time-limits';
import { covers } from './check-approval';
import { checkCall, type Permitted, type Route } from './check-call';
import type { UserAnswer } from './questions/user-answer';

const MAX_MESSAGE_CHARS = 1000;

export interface Answer {
  /** The server's result, or one that tells of the failure. */
  readonly result: JsonObject;
  /** Set when there was no result. */
  readonly outcome?: Outcome;
  readonly failure?: McpFailure;
  readonly sessionLost?: boolean;
  /** Set if the source has asked a question, so that the call reached it whatever failed afterwards. */
  readonly begun?: boolean;
  /** An error that ends the run. It is thrown once the outcome is recorded. */
  readonly fatal?: { error: unknown };
}

export interface Dispatch extends Pick<ToolCall, 'asking' | 'input'> {
  readonly runtime: ToolRuntime;
  readonly caller: Caller;
  readonly route: Route;
  readonly call: Permitted;
  readonly request: CallRequest;
  readonly recorder: CallRecorder;
  /** The rules that its approval satisfies. */
  readonly approvedUnder: readonly HoldingRule[];
  /** The user's answers so far, if the source redacts arguments. */
  readonly answered?: readonly UserAnswer[];
}

/** Stops a call whose intent is recorded but which the policy, changed since, no longer lets through. */
class RefusedByNewPolicy extends Error {}

/** Sends a call whose intent is durable, once. It never throws, so that every intent gets its outcome. */
export async function dispatchCall(dispatch: Dispatch, intent: CallEvent): Promise<Answer> {
  const { runtime, route, call, request, recorder } = dispatch;
  let sent = false;
  try {
    return await route.source.connection(call.loaded).callTool({
      name: call.tool.name,
      request: call.tool.request,
      argumentsText: call.args.text,
      inputSchema: call.tool.inputSchema,
      signal: request.signal,
      asking: dispatch.asking,
      input: dispatch.input,
      round: `${dispatch.caller.runId} ${request.step}`,
      onProgress:
        request.onProgress &&
        ((params) => {
          const notice = cleanProgress(params, call);
          if (notice) request.onProgress?.(notice);
        }),
      ...callTimeLimits(runtime.limits, call.loaded.source),
      meta: async () => {
        sent = false;
        const meta = await runtime.callMeta.build({
          tenant: intent.tenant,
          source: call.loaded.source,
          tool: call.tool.name,
          argumentsText: call.args.text,
          callId: intent.call_id,
          nonce: intent.nonce as string,
          approver: intent.approver,
          userIssuer: intent.user_issuer,
          ...dispatch.caller.context,
        });
        return request.traceparent ? { ...meta, traceparent: request.traceparent } : meta;
      },
      beforeSend: async () => {
        sent = false;
        await recheckPolicy(dispatch);
        recorder.beforeSend();
        sent = true;
      },
    });
  } catch (error) {
    if (error instanceof McpFailure) return { ...failed(outcomeOf(error), error.message), failure: error };
    if (error instanceof RefusedByNewPolicy) return failed('not_run', error.message);
    if (error instanceof NotConnected) return failed('failed', error.withLink(dispatch.caller).message);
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
    call.loaded.source !== null &&
    matchesAnyPattern(call.loaded.source.retry_safe_tools, call.tool.name)
  );
}

/**
 * Checks the call again if the policy has changed since it was admitted. That can happen while the intent is written, a
 * session opened or a token fetched.
 */
async function recheckPolicy({ runtime, caller, route, call, request, approvedUnder }: Dispatch): Promise<void> {
  if ((await caller.policy()).snapshot === call.policy.snapshot) return;
  const again = await checkCall(caller, route, request, call.facts, runtime.limits.argumentBytes);
  if (again.refusal) throw new RefusedByNewPolicy(again.refusal.message);
  if (!covers(approvedUnder, again)) throw new RefusedByNewPolicy('a new rule demands an approval; call it again');
}

function outcomeOf({ kind, delivery }: McpFailure): Outcome {
  if (delivery === 'unknown') return 'unknown';
  return delivery === 'not_sent' && kind === 'aborted' ? 'not_run' : 'failed';
}

export function failed(outcome: Outcome, why: string): Answer {
  const text = `Error: the call ${outcome === 'not_run' ? 'was not run' : 'failed'}: ${why.replace(/\.$/, '')}.`;
  return { outcome, result: { isError: true, content: [{ type: 'text', text }] } };
}

/** A progress notice as it may leave the gateway. Text that would need a fence or redaction is left out. */
function cleanProgress(notice: JsonObject, { loaded, toolName }: Permitted): JsonObject | undefined {
  const { progress, total, message } = roundDecimals(notice, 1);
  if (typeof progress !== 'number') return undefined;
  const plain = !isUntrustedTool(loaded, toolName) && loaded.source?.redact.length === 0;
  const short = typeof message === 'string' && message.length <= MAX_MESSAGE_CHARS;
  return {
    progress,
    total: typeof total === 'number' ? total : undefined,
    message: plain && short ? cleanServerText(message, loaded.target) : undefined,
  };
}
