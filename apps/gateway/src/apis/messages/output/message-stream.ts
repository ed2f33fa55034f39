import type { Delta, Round } from '@toolgate/conversation';
import type { LoopCall, RunListener, RunOutcome, RunStart } from '@toolgate/runs';
import type { AskingCall, CallResult, CallState } from '@toolgate/tool-call';
import type { HttpExchange } from '../../../http/http-exchange';
import { runSummary } from '../../shared/run-summary';
import type { MessageRequest } from '../input/message-request';
import { BlockStream } from './block-stream';
import { messageEvent } from './message-event';
import { appCalls, closingPart, contextManagement, messageStop } from './message-ending';
import { emptyMessage, messageUsage, showsOnlyLastText } from './message-fields';
import { RoundCalls } from './round-calls';

/** A round's MCP calls, and how many of them the client has been told of. */
interface Progress {
  readonly blocks: RoundCalls;
  readonly calls: readonly LoopCall[];
  /** By the call's index. A call that is still being judged may yet be held, and then has no block. */
  readonly states: (CallState | { state: 'sent' })[];
  uses: number;
  results: number;
}

/** All rounds as the events of one message, with the blocks of `wholeMessage` in the same order. */
export class MessageStream implements RunListener {
  private readonly stream = new BlockStream();
  private run!: RunStart;
  private progress!: Progress;
  private rounds = 0;
  private begun = false;
  private withheld: string[] | undefined;

  constructor(
    private readonly exchange: HttpExchange,
    private readonly request: MessageRequest,
  ) {}

  start(run: RunStart): void {
    this.run = run;
    if (showsOnlyLastText(this.request, run)) this.withheld = [];
  }

  underWay(): void {
    if (this.begun) return;
    this.begun = true;
    const { model } = this.exchange.answeredBy ?? this.request.model;
    void this.send(messageEvent('message_start', { message: emptyMessage(this.run, model) }));
  }

  delta(delta: Delta): void | Promise<void> {
    if (delta.type === 'other') return;
    if (delta.type === 'reasoning-end') return this.send(this.stream.endThinking(delta.options));
    if (delta.type === 'text' && this.withheld) return void this.withheld.push(delta.text);
    return this.send(this.stream.say(delta.type === 'text' ? 'text' : 'thinking', delta.text));
  }

  round(round: Round | null, calls: readonly LoopCall[]): void {
    if (!round) return;
    const text = this.withheld?.splice(0).join('');
    void this.send((text && calls.length === 0 ? this.stream.say('text', text) : '') + this.stream.close());
    const blocks = new RoundCalls(this.request, this.run, ++this.rounds, round);
    this.progress = { blocks, calls, states: [], uses: 0, results: 0 };
  }

  sending({ index }: LoopCall): void {
    this.progress.states[index] = { state: 'sent' };
    this.advance();
  }

  call({ index }: LoopCall, state: CallState): void {
    this.progress.states[index] = state;
    this.advance();
  }

  finish(outcome: RunOutcome): void {
    const { stream } = this;
    const closing = closingPart(this.request, outcome);
    const uses = appCalls(outcome).map((part) => stream.use(this.progress.blocks.appUse(part, outcome)));
    const said = closing ? stream.say(closing.type === 'text' ? 'text' : 'thinking', closing.text) : '';
    void this.send(uses.join('') + said + stream.close(closing?.options));
    const ending = messageEvent('message_delta', {
      delta: {
        ...messageStop(this.request, outcome),
        container: null,
        safeguard_results: this.progress.blocks.safeguardResults(),
      },
      usage: messageUsage(outcome),
      context_management: contextManagement(outcome),
      toolgate: runSummary(outcome),
    });
    this.exchange.events.end(ending + messageEvent('message_stop'));
  }

  /** Writes the calls in order, up to the first that may yet be held, and then their results. */
  private advance(): void {
    const { progress, stream } = this;
    const { blocks, calls, states } = progress;
    for (const { index, part } of calls.slice(progress.uses)) {
      const state = states[index];
      if (!state) return;
      progress.uses++;
      if ('approval' in state) continue;
      const use = blocks.mcpUse(part, state.state === 'settled' ? state : undefined);
      void this.send(use.type === 'mcp_tool_use' ? stream.whole(use) : stream.use(use));
    }
    for (const { index, part } of calls.slice(progress.results)) {
      const state = states[index];
      if (state?.state === 'sent') return;
      progress.results++;
      const result = state && 'asks' in state ? notFinished(state) : state?.state === 'settled' && state;
      if (result) void this.send(stream.whole(blocks.mcpResult(part, result)));
    }
  }

  private send(events: string): void | Promise<void> {
    this.underWay();
    if (events) return this.exchange.events.write(events);
  }
}

/** A call's block is written when the call is sent, and a history is valid only if a result follows it. */
function notFinished({ summary, facts }: AskingCall): CallResult {
  const text = "The call has not finished: it is waiting for the user's answer.";
  return { state: 'settled', summary, facts, content: [{ type: 'text', text }], isError: true };
}
