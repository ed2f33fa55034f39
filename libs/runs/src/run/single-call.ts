import type { Span } from '@toolgate/telemetry';
import {
  isAsking,
  openToolset,
  reachesUntrusted,
  scopeOf,
  TAINT,
  type AskingCall,
  type CallRequest,
  type CallState,
  type OfferedTool,
  type Principal,
  type SourceRequest,
  type Toolset,
  type ToolsetOptions,
} from '@toolgate/tool-call';
import { CallRecorders } from '../journal/call-recorders';
import { approverOf } from '../journal/journal-state';
import { runCalls } from '../loop/run-loop';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';
import { awaitDecision, timeToWait } from './await-decision';
import { CallTranscript } from './call-transcript';
import { callerOf } from './caller-of';
import type { RunOptions } from './run-request';

/** A request of a client that runs its own loop. */
export interface ToolsRequest
  extends Pick<RunOptions, 'context' | 'waitUntil'>, Pick<ToolsetOptions, 'item' | 'search'> {
  readonly sources: readonly SourceRequest[];
  /** Use the server's own names. For a single source. */
  readonly unprefixed: boolean;
  /** Whether to add the sources that the key attaches. */
  readonly attach?: boolean;
}

export interface SingleCall extends Pick<CallRequest, 'name' | 'arguments' | 'onProgress' | 'approvalId' | 'pauseId'> {
  /** A span, or a `traceparent`. */
  readonly parent: Span | string | undefined;
  /** Called before the call is judged, with its tool if that is on offer. What it throws passes through. */
  readonly onListed: (tool: OfferedTool | undefined, listing: ToolListing) => void;
  /** Resolves to whether the call is to go on now. Otherwise its questions are returned. */
  readonly onQuestions?: (call: AskingCall) => Promise<boolean>;
  /** Whether a call that has been sent goes on when its client leaves. */
  readonly outlivesClient?: boolean;
}

export type ToolListing = Pick<
  Toolset,
  'tools' | 'find' | 'firstTools' | 'instructions' | 'labels' | 'warnings' | 'unconnected'
>;

export async function openTools(
  engine: EngineParts,
  principal: Principal,
  { context, sources, unprefixed, attach = false, item, search }: ToolsRequest,
  { runId }: Client,
  { read: transcript } = new CallTranscript(engine, principal, context),
): Promise<Toolset> {
  const caller = callerOf(engine.store, principal, { runId, context, model: null, prompt: () => null, transcript });
  // Without a conversation, nothing tells what the client has already read.
  if (context.conversation === null && reachesUntrusted(await principal.policy())) caller.memory.add(TAINT);
  return openToolset(engine.tools, caller, sources, { unprefixed, attach, item, search });
}

/** Makes one call outside any run. It waits for an approver as long as the request allows. */
export async function callTool(
  engine: EngineParts,
  principal: Principal,
  request: ToolsRequest,
  { parent, onListed, onQuestions, outlivesClient, ...call }: SingleCall,
  client: Client,
): Promise<{ state: CallState; listing: ToolListing }> {
  const scope = scopeOf(principal);
  const recorders = new CallRecorders(engine, client, scope, request.context.conversation);
  const transcript = new CallTranscript(engine, principal, request.context);
  const toolset = await openTools(engine, principal, request, client, transcript);
  const mayWait = (): number => timeToWait(principal, client, request.waitUntil);
  const signal = outlivesClient ? undefined : client.signal;
  let { approvalId, pauseId } = call;
  try {
    onListed(toolset.find(call.name), toolset);
    const part = { type: 'tool-call', id: '', name: call.name, arguments: call.arguments } as const;
    const [state] = await runCalls(
      [{ step: 0, index: 0, part }],
      {
        call: () =>
          engine.observer.call(parent, { ...call, approvalId, pauseId, signal }, (traced) =>
            toolset.call(traced, transcript.watching(recorders.forCall(null))),
          ),
        awaitHeld: async (states) => {
          const [held] = states as [CallState];
          if (isAsking(held)) {
            pauseId = held.asks.id;
            return onQuestions?.(held) ?? false;
          }
          approvalId = approverOf(held);
          return mayWait() > 0 && awaitDecision(engine, { scope, runId: null, states }, mayWait);
        },
      },
      {},
    );
    await transcript.save(state as CallState);
    return { state: state as CallState, listing: toolset };
  } finally {
    toolset.close();
    await recorders.flush();
  }
}
