import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { CallAccumulator } from './call-accumulator';
import { mergeFragment } from './merge-fragment';

/** Folds the chunks of a stream into the completion that an unstreamed request would have got. */
export class CompletionAccumulator {
  private readonly completion: JsonObject = {};
  private readonly choice: JsonObject = {};
  private readonly message: JsonObject = { role: 'assistant', content: null };
  private readonly calls = new CallAccumulator();

  get finished(): boolean {
    return Boolean(this.choice.finish_reason);
  }

  /** Returns the chunk's choice without its calls and finish reason. */
  add(chunk: JsonObject): JsonObject | undefined {
    for (const key in chunk) if (chunk[key] && key !== '__proto__') this.completion[key] = chunk[key];
    const choice = Array.isArray(chunk.choices) ? chunk.choices[0] : undefined;
    if (!isJsonObject(choice)) return undefined;

    const { delta: written, finish_reason: finishReason, usage, ...rest } = choice;
    const { tool_calls: calls, ...delta }: JsonObject = isJsonObject(written) ? written : {};
    if (finishReason) this.choice.finish_reason = finishReason;
    if (usage) this.completion.usage = usage;
    if (Array.isArray(calls)) for (const call of calls) if (isJsonObject(call)) this.calls.add(call);
    mergeFragment(this.choice, rest);
    mergeFragment(this.message, delta);
    return { ...rest, delta };
  }

  finish(): JsonObject {
    const message = { ...this.message, tool_calls: this.calls.finish() };
    return { ...this.completion, choices: [{ ...this.choice, message }] };
  }
}
