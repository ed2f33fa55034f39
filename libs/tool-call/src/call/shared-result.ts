import { setTimeout as sleep } from 'node:timers/promises';
import { parseJson, stringifyJson } from '@toolgate/exact-json';
import type { CallRecorder, CallResult } from './call';

const POLL_MS = 200;

/** The stored form of an approved call's result, for other runs that share the approval. */
export function writeSharedResult({ state, summary, content, isError, facts, failure }: CallResult): string {
  return stringifyJson({ version: 1, result: { state, summary, content, isError, facts, failure } });
}

export function readSharedResult(text: string): CallResult {
  return (parseJson(text) as unknown as { result: CallResult }).result;
}

/** Waits for the run that spent the approval. Undefined if that run reports nothing in time. */
export async function awaitSharedResult(
  recorder: CallRecorder,
  approvalId: string,
  timeoutMs: number,
): Promise<CallResult | undefined> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(POLL_MS)) {
    recorder.beforeSend();
    const text = (await recorder.approval(approvalId))?.result;
    if (text) return readSharedResult(text);
  }
  return undefined;
}
