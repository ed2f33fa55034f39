import type { ToolCall } from './connection';
import { Deadline, inSeconds } from './deadline';
import type { Delivery, FailureStep, McpFailure } from './mcp-failure';

/**
 * A call's two limits: one on silence, which each progress notice restarts, and a ceiling on the whole. End it with
 * `stop`.
 */
export class CallDeadline extends Deadline {
  private readonly silenceMs: number;
  private readonly caller: AbortSignal | undefined;
  private readonly controller: AbortController;
  private readonly timer: NodeJS.Timeout | undefined;
  private heardAt = performance.now();
  private fellSilent = false;

  constructor({ timeoutMs, ceilingMs, signal }: Pick<ToolCall, 'timeoutMs' | 'ceilingMs' | 'signal'>) {
    const controller = new AbortController();
    super('call', ceilingMs, controller.signal);
    this.controller = controller;
    this.caller = signal;
    this.silenceMs = timeoutMs < ceilingMs ? timeoutMs : Infinity;
    if (this.silenceMs < Infinity) {
      this.timer = setTimeout(() => {
        this.fellSilent = !controller.signal.aborted;
        controller.abort();
      }, timeoutMs);
    }
    if (signal?.aborted) controller.abort();
    else signal?.addEventListener('abort', this);
  }

  override get remainingIfSilentMs(): number {
    return Math.min(this.remainingMs, this.silenceLeftMs);
  }

  progressed(): void {
    if (this.controller.signal.aborted) return;
    this.heardAt = performance.now();
    this.timer?.refresh();
  }

  override ended(kind: 'timeout' | 'aborted', delivery: Delivery, step?: FailureStep): McpFailure {
    if (!(kind === 'aborted' ? this.fellSilent : this.silenceLeftMs <= 0)) return super.ended(kind, delivery, step);
    const message = `The server sent no answer or progress for ${inSeconds(this.silenceMs)}.`;
    return this.failure('timeout', message, delivery, undefined, step);
  }

  /** The listener of the caller's signal. */
  handleEvent(): void {
    this.controller.abort();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.caller?.removeEventListener('abort', this);
  }

  private get silenceLeftMs(): number {
    return this.heardAt + this.silenceMs - performance.now();
  }
}
