import { McpFailure, type Delivery, type FailureKind, type FailureStep } from './mcp-failure';

/** The time limit of one step, and the signal that cancels it. It holds no timer until something must be waited for. */
export class Deadline {
  private readonly endsAt: number;

  /** @param timeoutMs Infinity for a stream that is held open. */
  constructor(
    readonly step: 'handshake' | 'listing' | 'call',
    private readonly timeoutMs: number,
    readonly signal?: AbortSignal,
  ) {
    this.endsAt = performance.now() + timeoutMs;
  }

  get remainingMs(): number {
    return this.endsAt - performance.now();
  }

  /** The time left if the server gives no sign of life. */
  get remainingIfSilentMs(): number {
    return this.remainingMs;
  }

  /**
   * Makes a failure of this step. A handshake or a listing sends no tool call, so its delivery is always `not_sent`.
   */
  failure(kind: FailureKind, message: string, delivery: Delivery, code?: number, step?: FailureStep): McpFailure {
    return new McpFailure(message, {
      kind,
      step: step ?? this.step,
      delivery: this.step === 'call' ? delivery : 'not_sent',
      code,
    });
  }

  ended(kind: 'timeout' | 'aborted', delivery: Delivery, step?: FailureStep): McpFailure {
    const message =
      kind === 'aborted'
        ? 'The request was cancelled.'
        : `The server did not answer within ${inSeconds(this.timeoutMs)}.`;
    return this.failure(kind, message, delivery, undefined, step);
  }

  /** Throws if nothing more may be sent. */
  check(): void {
    if (this.signal?.aborted) throw this.ended('aborted', 'not_sent');
    if (this.remainingIfSilentMs <= 0) throw this.ended('timeout', 'not_sent');
  }

  /** Waits for work that others may share, and leaves it running when the time is up or the signal fires. */
  wait<T>(work: Promise<T>, delivery: Delivery, step: Deadline['step'] = this.step): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const stop = (kind: 'timeout' | 'aborted'): void => {
        unwatch();
        reject(this.ended(kind, delivery, step));
      };
      const onAbort = (): void => stop('aborted');
      const timer =
        this.timeoutMs === Infinity ? undefined : setTimeout(stop, Math.max(1, this.remainingMs), 'timeout');
      const unwatch = (): void => {
        clearTimeout(timer);
        this.signal?.removeEventListener('abort', onAbort);
      };
      this.signal?.addEventListener('abort', onAbort);
      work.finally(unwatch).then(resolve, reject);
      if (this.signal?.aborted) onAbort();
    });
  }
}

export function inSeconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(2))} s`;
}
