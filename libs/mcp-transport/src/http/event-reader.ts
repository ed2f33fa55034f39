import type { EgressResponse } from '@toolgate/egress';
import { createParser, type EventSourceParser, type ParserConfig } from 'eventsource-parser';

export function isEventStream(response: EgressResponse): boolean {
  return /^text\/event-stream/i.test(response.headers['content-type']?.toString() ?? '');
}

/** Turns the chunks of one response into server-sent events. */
export class EventReader {
  private readonly decoder = new TextDecoder();
  private readonly parser: EventSourceParser;
  private afterCr = false;

  constructor(config: ParserConfig) {
    this.parser = createParser(config);
  }

  /** The parser holds back a final CR in case an LF follows, which would stall a stream of bare CRs. So it gets LFs only. */
  feed(chunk: Buffer): void {
    const text = this.decoder.decode(chunk, { stream: true });
    const rest = this.afterCr && text.startsWith('\n') ? text.slice(1) : text;
    this.afterCr = text.endsWith('\r');
    this.parser.feed(rest.replace(/\r\n?/g, '\n'));
  }

  /** Some servers close the stream without the blank line that ends their last event. */
  end(): void {
    this.parser.feed('\n\n');
  }
}
