import { messageStartOf, type Delta } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { asText, itemToCall } from './call-items';
import { itemToParts, objectsOf } from './item-to-parts';
import { fieldsOf } from './response-to-round';

/** Turns the events of one answer into deltas, and collects its items. */
export class ResponseDeltas {
  readonly items: JsonObject[] = [];
  /** Of the open item. */
  private phase: string | undefined;
  private summaryIndex: unknown;
  private streamed = false;

  ofEvent({ type, item, delta, summary_index: summaryIndex }: JsonObject): Delta[] {
    if (type === 'response.output_item.added') this.phase = asText(fieldsOf(item).phase) || undefined;
    if (type === 'response.output_item.done') return this.ofItem(fieldsOf(item));
    const text = asText(delta);
    if (text === '') return [];
    if (type === 'response.output_text.delta') {
      const opens = this.streamed ? undefined : { phase: this.phase };
      this.streamed = true;
      return [{ type: 'text', text, opens }];
    }
    if (!/^response\.reasoning(_summary_text|_text)?\.delta$/.test(asText(type))) return [];
    const ended: Delta[] = this.streamed && summaryIndex !== this.summaryIndex ? [{ type: 'reasoning-end' }] : [];
    this.streamed = true;
    this.summaryIndex = summaryIndex;
    return [...ended, { type: 'reasoning', text }];
  }

  /** The deltas of the items that no event has ended. Some servers list an item only here, and some only there. */
  ofRest({ output }: JsonObject): Delta[] {
    return objectsOf(output)
      .slice(this.items.length)
      .flatMap((item) => this.ofItem(item));
  }

  private ofItem(item: JsonObject): Delta[] {
    const { streamed } = this;
    this.items.push(item);
    this.streamed = false;
    const parts = itemToCall(item) ? [] : itemToParts(item);
    return (streamed ? parts.slice(-1) : parts).flatMap((part): Delta[] => {
      const { type, text, options } = part;
      const said: Delta[] = streamed || !text ? [] : [{ type, text, opens: messageStartOf(part) }];
      if (type === 'reasoning') return [...said, { type: 'reasoning-end', options }];
      const annotations = options?.openai?.annotations;
      if (!annotations || !text) return said;
      return [...said, { type: 'other', native: { dialect: 'openai-responses', value: { annotations } } }];
    });
  }
}
