import type { JsonObject } from '@toolgate/exact-json';
import type { FailureKind } from './mcp-failure';
import { answeredId, parseMessages, TOO_MANY_VALUES, type WireRequest } from './wire';

interface Waiter {
  resolve(response: JsonObject): void;
  fail(kind: FailureKind, message: string): void;
}

/** Matches answers to requests where all of them come on one stream, as in HTTP+SSE and stdio. */
export class Inbox {
  private readonly waiters = new Map<number, Waiter>();
  private bytesSinceAnswer = 0;
  private ending: { kind: FailureKind; message: string } | null = null;

  constructor(
    private readonly maxBytes: number,
    private readonly onMessage: (message: JsonObject) => void,
  ) {}

  get ended(): boolean {
    return this.ending !== null;
  }

  /** Runs `send` and waits for the answer. A failure of `send` comes first, since it says more about delivery. */
  async expect({ id, deadline }: WireRequest, send: () => Promise<void> | void): Promise<JsonObject> {
    if (this.ending) throw deadline.failure(this.ending.kind, this.ending.message, 'not_sent');
    const answer = new Promise<JsonObject>((resolve, reject) => {
      this.waiters.set(id, { resolve, fail: (kind, message) => reject(deadline.failure(kind, message, 'unknown')) });
    });
    answer.catch(() => undefined);
    try {
      await send();
      return await deadline.wait(answer, 'unknown');
    } finally {
      this.waiters.delete(id);
    }
  }

  /** Counts a chunk's bytes, after its complete messages have been passed to `accept`. Too many bytes end the inbox. */
  count(bytes: number): void {
    if (this.bytesSinceAnswer > this.maxBytes) return this.overflow();
    this.bytesSinceAnswer = this.waiters.size > 0 ? this.bytesSinceAnswer + bytes : 0;
  }

  accept(text: string): void {
    if (this.ending) return;
    if (Buffer.byteLength(text) > this.maxBytes) return this.overflow();
    let messages: JsonObject[] | null;
    try {
      messages = parseMessages(text);
    } catch {
      return this.end('too_large', TOO_MANY_VALUES);
    }
    if (!messages) return this.failUnreadable(text);
    for (const message of messages) {
      const id = answeredId(message);
      const waiter = id === null ? undefined : this.waiters.get(id);
      if (id === null) this.onMessage(message);
      else if (waiter) this.bytesSinceAnswer = 0;
      waiter?.resolve(message);
    }
  }

  overflow(): void {
    this.end('too_large', `The server sent more than the limit of ${this.maxBytes} bytes.`);
  }

  end(kind: FailureKind, message: string): void {
    this.ending ??= { kind, message };
    for (const waiter of this.waiters.values()) waiter.fail(this.ending.kind, this.ending.message);
  }

  /** Stray output is skipped, but a broken answer must not leave its request waiting for the deadline. */
  private failUnreadable(text: string): void {
    if (!text.includes('"result"')) return;
    for (const [, id] of text.matchAll(/"id": ?"?(\d{1,10})\b/g)) {
      this.waiters.get(Number(id))?.fail('protocol', "The server's answer is not readable as JSON.");
    }
  }
}
