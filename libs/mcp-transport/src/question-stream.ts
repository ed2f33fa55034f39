import { Deadline } from './deadline';
import { McpFailure } from './mcp-failure';
import type { Wire } from './wire';

/** How long a call waits for the stream, and how long once the server has been slower than that to answer. */
const OPENING_MS = 2000;
const SLOW_OPENING_MS = 50;

export interface StreamOwner {
  refusesListening?: boolean;
  slowToListen?: boolean;
}

/**
 * A session's own stream, held open so that questions can come on it. Many servers ask there and not on the call's
 * response, and drop a question while nobody listens.
 */
export class QuestionStream {
  private readonly closing = new AbortController();
  private opened: Promise<void> | undefined;

  constructor(
    private readonly wire: Wire,
    private readonly owner: StreamOwner,
  ) {}

  /** Never rejects. A stream that has ended is opened again. */
  open(): Promise<void> | undefined {
    const { wire, owner } = this;
    if (!wire.listen || !wire.stateful || owner.refusesListening) return undefined;
    return (this.opened ??= new Promise((resolve) => {
      const timer = setTimeout(
        () => {
          owner.slowToListen = true;
          resolve();
        },
        owner.slowToListen ? SLOW_OPENING_MS : OPENING_MS,
      );
      const onOpen = (): void => {
        clearTimeout(timer);
        owner.slowToListen = false;
        resolve();
      };
      void wire
        .listen?.(new Deadline('listing', Infinity, this.closing.signal), onOpen)
        .catch((error: unknown) => (owner.refusesListening ||= offersNoStream(error)))
        .finally(() => {
          this.opened = undefined;
          clearTimeout(timer);
          resolve();
        });
    }));
  }

  close(): void {
    this.closing.abort();
  }
}

/** Other refusals may be about this session alone: it is gone, or another part of the gateway has its stream. */
function offersNoStream(error: unknown): boolean {
  return error instanceof McpFailure && error.code === 405;
}
