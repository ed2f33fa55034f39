import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { CUT_STREAM, endingOf, SCATTERED_CALL } from '../round-ending';
import type { Upstream } from '../upstream';
import { CallAccumulator } from './call-accumulator';
import { mergeFragment } from './merge-fragment';

/** Folds the chunks of a stream into the completion that an unstreamed request would have got. */
export class CompletionAccumulator {
  private readonly completion: JsonObject = {};
  private readonly choice: JsonObject = {};
  private readonly message: JsonObject = { role: 'assistant', content: null };
  private readonly calls = new CallAccumulator();
  private wholeCalls: Json[] = [];

  /** Returns the chunk's choice without its calls and finish reason. */
  add(chunk: JsonObject): JsonObject | undefined {
    for (const key in chunk) if (chunk[key] && key !== '__proto__') this.completion[key] = chunk[key];
    const choice = Array.isArray(chunk.choices) ? chunk.choices[0] : undefined;
    if (!isJsonObject(choice)) return undefined;

    const { delta: piece, message: whole, finish_reason: finishReason, usage, ...rest } = choice;
    // Some servers send the whole message in a chunk: in place of deltas, or again after them.
    if (isJsonObject(whole) && Array.isArray(whole.tool_calls)) this.wholeCalls = whole.tool_calls;
    const written = piece ?? (isJsonObject(whole) && !this.message.content ? { ...whole, tool_calls: null } : null);
    const { tool_calls: calls, ...delta }: JsonObject = isJsonObject(written) ? written : {};
    // A closing `stop` does not undo an earlier reason that says the answer was cut or filtered.
    if (finishReason && this.natural) this.choice.finish_reason = finishReason;
    if (usage) this.completion.usage = usage;
    if (calls) for (const call of Array.isArray(calls) ? calls : [calls]) if (isJsonObject(call)) this.calls.add(call);
    mergeFragment(this.choice, rest);
    mergeFragment(this.message, delta);
    return { ...rest, delta };
  }

  /** Throws if the stream was cut, or if calls that would run do not add up. `done` is whether `[DONE]` came. */
  finish(done: boolean, upstream: Pick<Upstream, 'fault'>): JsonObject {
    const gathered = this.calls.finish();
    if (!this.choice.finish_reason && !(done && gathered.whole())) throw upstream.fault(CUT_STREAM);
    if (gathered.scattered && this.natural) throw upstream.fault(SCATTERED_CALL);
    const message = { ...this.message, tool_calls: gathered.calls.length > 0 ? gathered.calls : this.wholeCalls };
    return { ...this.completion, choices: [{ ...this.choice, message }] };
  }

  private get natural(): boolean {
    return !this.choice.finish_reason || endingOf(this.choice.finish_reason) === 'stop';
  }
}
