import { hash } from 'node:crypto';
import { newDatedId } from '@toolgate/contracts';
import { PatternError } from '@toolgate/tool-search';
import type { CallRecorder, CallRequest, CallResult, Refusal } from '../call/call';
import { callEvent, outcomeEvent } from '../call/call-event';
import { summaryOf } from '../call/call-result';
import { readArguments } from '../call/check-call';
import { redactEvent } from '../call/redact-events';
import type { Caller } from '../context/caller';
import { NO_FACTS } from '../context/run-memory';
import { findTools } from './find-tools';
import type { RequestSources } from './request-sources';
import { foundText, SEARCH_NAME, type SearchOptions } from './search-tool';

const MAX_ARGUMENT_BYTES = 16_384;

export interface Searching {
  readonly caller: Caller;
  readonly sources: RequestSources;
  readonly options: SearchOptions;
}

/** Answers a call to the built-in search under the current policy, and records it. No server is called. */
export async function searchCall(
  { caller, sources, options }: Searching,
  request: CallRequest,
  recorder: CallRecorder,
): Promise<CallResult | Refusal> {
  const args = readArguments(request.arguments, MAX_ARGUMENT_BYTES);
  if ('reason' in args) return args;
  // Models that know Anthropic's search write `pattern`.
  const query = args.value.query ?? args.value.pattern;
  if (typeof query !== 'string' || query.trim() === '') {
    return { reason: 'invalid_arguments', message: "'query' must be text that says what the tool should do" };
  }

  const policy = await caller.policy();
  const searched = await sources.refresh(policy);
  const started = performance.now();
  let names: string[];
  try {
    names = (await findTools(policy.snapshot.tenant, query, searched, options)).map(({ name }) => name);
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    return { reason: 'invalid_arguments', message: error.message };
  }

  const text = foundText(names);
  const call = { policy, facts: caller.memory.own(), toolName: SEARCH_NAME, args };
  const event = await redactEvent(callEvent(caller, request, call, newDatedId('call')), call);
  const found = options.keepsDefinitions ? names.flatMap((name) => sources.shown.byName.get(name) ?? []) : undefined;
  const result: CallResult = {
    state: 'settled',
    summary: summaryOf(event, 'ok'),
    content: [{ type: 'text', text }],
    isError: false,
    facts: NO_FACTS,
    found: found?.map(({ label, tool, definition }) => ({ label, tool, definition })),
  };
  const outcome = outcomeEvent(event, 'ok', {
    result: { digest: hash('sha256', text), size: Buffer.byteLength(text), excerpt: text },
    flags: [],
    duration_ms: Math.round(performance.now() - started),
  });
  recorder.recordSearch([event, outcome], result);
  return result;
}
