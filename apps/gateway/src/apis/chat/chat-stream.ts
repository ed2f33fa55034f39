import type { Delta, ModelRequest, Round } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { chatUsage } from '@toolgate/providers';
import type { LoopCall, RunListener, RunOutcome, RunStart } from '@toolgate/runs';
import type { HttpExchange } from '../../http/http-exchange';
import { completionId, finalMessage, finishReason, toolgateField, waitingFields } from './chat-completion';

/** All rounds as one stream of chunks: one id, one role, one finish reason, and none of the gateway's own calls. */
export class ChatStream implements RunListener {
  private head: object = {};
  /** The text with which every chunk begins, and the model that it names. */
  private opening: { model: string; text: string } | undefined;
  private begun = false;
  private saidSomething = false;
  /** A structured answer must be the only content, so a round's output waits until it proves to be the last. */
  private withheld: JsonObject[] | undefined;

  constructor(
    private readonly exchange: HttpExchange,
    private readonly request: ModelRequest,
    private readonly includeUsage: boolean,
  ) {}

  start({ runId, created, tools }: RunStart): void {
    this.head = { id: completionId(runId), object: 'chat.completion.chunk', created };
    if (this.request.settings.responseFormat && tools.length > 0) this.withheld = [];
  }

  underWay(): void {
    if (this.begun) return;
    this.begun = true;
    void this.send({ delta: { role: 'assistant', content: '' } });
  }

  delta(delta: Delta): void | Promise<void> {
    const choice = choiceOf(delta);
    if (!choice) return;
    if (this.withheld) return void this.withheld.push(choice);
    this.saidSomething ||= delta.type === 'text';
    return this.send(choice);
  }

  round(_round: Round | null, calls: readonly LoopCall[]): void {
    for (const choice of this.withheld?.splice(0) ?? []) if (calls.length === 0) void this.send(choice);
  }

  finish(outcome: RunOutcome, withMessages: boolean): void {
    if (outcome.waitingText) {
      void this.send({
        delta: waitingFields(this.request, `${this.saidSomething ? '\n\n' : ''}${outcome.waitingText}`),
      });
    }
    const calls = outcome.functionCalls.length > 0 ? finalMessage(outcome).tool_calls : undefined;
    if (Array.isArray(calls)) {
      void this.send({ delta: { tool_calls: calls.filter(isJsonObject).map((call, index) => ({ ...call, index })) } });
    }
    void this.send({ delta: {}, finish_reason: finishReason(outcome) }, toolgateField(outcome, withMessages));
    if (this.includeUsage && outcome.usage) void this.write({ choices: [], usage: chatUsage(outcome.usage) });
    this.exchange.events.end('data: [DONE]\n\n');
  }

  private send(choice: JsonObject, toolgate?: object): void | Promise<void> {
    this.underWay();
    const usage = this.includeUsage ? null : undefined;
    return this.write({ choices: [{ finish_reason: null, ...choice, index: 0 }], usage, toolgate });
  }

  private write(rest: object): void | Promise<void> {
    const { model } = this.exchange.answeredBy ?? this.request;
    if (this.opening?.model !== model) {
      this.opening = { model, text: `data: ${stringifyJson({ ...this.head, model }).slice(0, -1)},` };
    }
    return this.exchange.events.write(`${this.opening.text}${stringifyJson(rest).slice(1)}\n\n`);
  }
}

function choiceOf(delta: Delta): JsonObject | undefined {
  if (delta.type === 'reasoning-end') return undefined;
  if (delta.native?.dialect === 'openai') {
    const choice = delta.native.value;
    // Some clients would join the role of each round to that of the one before.
    return isJsonObject(choice.delta) && choice.delta.role
      ? { ...choice, delta: { ...choice.delta, role: undefined } }
      : choice;
  }
  if (delta.type === 'other') return undefined;
  return { delta: delta.type === 'text' ? { content: delta.text } : { reasoning_content: delta.text } };
}
