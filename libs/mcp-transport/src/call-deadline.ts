import type { ToolCall } from './connection';
import { Deadline, inSeconds } from './deadline';
import type { Delivery, FailureStep, McpFailure } from './mcp-failure';

/**
 * A call's two limits: one on silence, which each progress notice restarts, and a ceiling on the whole. End it with
 * `stop`.
 */
export class CallDeadline extends Deadline {
  private readonly silenceMs: number;
  private readonly ceilingMs: number;
  private readonly caller: AbortSignal | undefined;
  private readonly controller: AbortController;
  private timer: NodeJS.Timeout | undefined;
  private heardAt = performance.now();
  /** Of a call that may be paused, whose ceiling moves. Any other leaves the ceiling to `Deadline`. */
  private ceilingAt = Infinity;
  private paused = false;
  private stopped = false;
  private reached: 'silence' | 'ceiling' | undefined;

  constructor({
    timeoutMs,
    ceilingMs,
    signal,
    asking,
  }: Pick<ToolCall, 'timeoutMs' | 'ceilingMs' | 'signal' | 'asking'>) {
    const controller = new AbortController();
    super('call', asking ? Infinity : ceilingMs, controller.signal);
    this.controller = controller;
    this.caller = signal;
    this.ceilingMs = ceilingMs;
    this.silenceMs = timeoutMs < ceilingMs ? timeoutMs : Infinity;
    if (asking) this.ceilingAt = this.heardAt + ceilingMs;
    this.progressed();
    if (signal?.aborted) controller.abort();
    else signal?.addEventListener('abort', this);
  }

  override get remainingIfSilentMs(): number {
    return Math.min(this.remainingMs, this.silenceLeftMs);
  }

  progressed(): void {
    if (this.controller.signal.aborted || this.paused || this.stopped) return;
    this.heardAt = performance.now();
    clearTimeout(this.timer);
    const leftMs = Math.min(this.silenceMs, this.ceilingAt - this.heardAt);
    if (leftMs === Infinity) return;
    this.timer = setTimeout(() => {
      if (!this.controller.signal.aborted) this.reached = leftMs < this.silenceMs ? 'ceiling' : 'silence';
      this.controller.abort();
    }, leftMs);
  }

  /** Stops both clocks while the call waits for its user. */
  async during<T>(wait: Promise<T>): Promise<T> {
    const pausedAt = performance.now();
    this.paused = true;
    clearTimeout(this.timer);
    const result = await wait;
    this.ceilingAt += performance.now() - pausedAt;
    this.paused = false;
    this.progressed();
    return result;
  }

  override ended(kind: 'timeout' | 'aborted', delivery: Delivery, step?: FailureStep): McpFailure {
    const reached = kind === 'aborted' ? this.reached : this.silenceLeftMs <= 0 && 'silence';
    if (!reached) return super.ended(kind, delivery, step);
    const message =
      reached === 'silence'
        ? `The server sent no answer or progress for ${inSeconds(this.silenceMs)}.`
        : `The server did not answer within ${inSeconds(this.ceilingMs)}.`;
    return this.failure('timeout', message, delivery, undefined, step);
  }

  /** The listener of the caller's signal. */
  handleEvent(): void {
    this.controller.abort();
  }

  stop(): void {
    clearTimeout(this.timer);
    // A question that the end of the call has withdrawn must not start the timer again.
    this.stopped = true;
    this.caller?.removeEventListener('abort', this);
  }

  private get silenceLeftMs(): number {
    return this.paused ? Infinity : this.heardAt + this.silenceMs - performance.now();
  }
}
