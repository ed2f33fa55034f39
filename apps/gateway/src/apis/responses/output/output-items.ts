import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { HttpExchange } from '../../../http/http-exchange';

/** A response's output, and the numbered events that describe it. One item is open at a time. */
export class OutputItems {
  readonly items: JsonObject[] = [];
  private sequence = 0;

  /** Without a stream, events go nowhere. */
  constructor(private readonly stream: HttpExchange | null) {}

  open(item: JsonObject): void {
    void this.send('response.output_item.added', { output_index: this.items.push(item) - 1, item });
  }

  /** An event about the open item. */
  tell(type: string, fields?: object): void | Promise<void> {
    if (!this.stream) return;
    const index = this.items.length - 1;
    return this.send(`response.${type}`, { item_id: this.items[index]?.id, output_index: index, ...fields });
  }

  close(fields?: JsonObject): void {
    const index = this.items.length - 1;
    const item = (this.items[index] = { ...this.items[index], ...fields });
    void this.send('response.output_item.done', { output_index: index, item });
  }

  send(type: string, fields: object): void | Promise<void> {
    return this.stream?.events.write(this.event(type, fields));
  }

  event(type: string, fields: object): string {
    return `event: ${type}\ndata: ${stringifyJson({ type, sequence_number: this.sequence++, ...fields })}\n\n`;
  }
}
