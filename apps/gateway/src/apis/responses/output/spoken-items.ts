import {
  callsOf,
  messageStartOf,
  refusalOf,
  type Delta,
  type MessageStart,
  type Round,
  type TextPart,
} from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { carriedItems } from '@toolgate/providers';
import { thoughtSignature } from '../../shared/provider-state';
import { prefixOf, type ItemIds } from '../item-id';
import { callState } from '../round-state';
import { MessageItem } from './message-item';
import type { OutputItems } from './output-items';
import { ReasoningItem } from './reasoning-item';

/** Writes what the model says in one round, as reasoning items, messages and the items of hosted tools. */
export class SpokenItems {
  private current: MessageItem | ReasoningItem | undefined;
  private count = 0;

  /** A structured answer must be the only text, so with `withholds` text waits until its round proves to have no calls. */
  constructor(
    private readonly output: OutputItems,
    private readonly idFor: ItemIds,
    private readonly withholds: boolean,
  ) {}

  add(delta: Delta): void | Promise<void> {
    if (delta.type === 'reasoning') return this.reasoning().add(delta.text);
    if (delta.type === 'text') return this.withholds ? undefined : this.message(delta.opens).add(delta.text);
    if (delta.type === 'other') return this.annotate(delta.native.value.annotations, delta.native.dialect);
    if (delta.type !== 'reasoning-end') return;
    const hosted = carriedItems(delta);
    if (hosted) return hosted.forEach((item) => this.writeHosted(item));
    if (delta.options || this.current instanceof ReasoningItem) this.reasoning().endBlock(delta.options);
  }

  end({ turn, finish }: Round): void {
    const texts = turn.parts.filter((part) => part.type === 'text');
    if (this.withholds && callsOf(turn).length === 0) texts.forEach((part) => this.writeWithheld(part));
    const refusal = refusalOf(turn);
    if (refusal) {
      this.current?.close();
      this.current = new MessageItem(this.output, this.idFor('msg', this.count++), { kind: 'refusal' });
      void this.current.add(refusal);
    }
    if (this.current instanceof MessageItem) {
      const signature = texts.map(({ options }) => thoughtSignature(options)).findLast(Boolean);
      this.current.close({
        status: finish === 'length' || finish === 'content-filter' ? 'incomplete' : 'completed',
        extra_content: signature && { google: { thought_signature: signature } },
      });
      this.current = undefined;
    }
    const state = finish === 'tool-calls' ? callState(turn, this.withholds) : undefined;
    (state ? this.reasoning() : this.current)?.close(state);
  }

  private writeWithheld(part: TextPart): void {
    if (!part.text) return;
    void this.message(messageStartOf(part)).add(part.text);
    this.annotate(part.options?.openai?.annotations, 'openai-responses');
  }

  private annotate(annotations: Json | undefined, dialect: string): void {
    if (dialect !== 'openai-responses' || !Array.isArray(annotations)) return;
    if (this.current instanceof MessageItem) this.current.annotate(annotations);
  }

  private writeHosted(item: JsonObject): void {
    this.current?.close();
    this.current = undefined;
    const given = typeof item.id === 'string' ? item.id : undefined;
    this.output.open({ ...item, id: this.idFor(prefixOf(item), this.count++, given) });
    this.output.close();
  }

  private message(opens: MessageStart | undefined): MessageItem {
    if (this.current instanceof MessageItem && !opens) return this.current;
    this.current?.close();
    return (this.current = new MessageItem(this.output, this.idFor('msg', this.count++), opens));
  }

  private reasoning(): ReasoningItem {
    if (this.current instanceof ReasoningItem) return this.current;
    this.current?.close();
    return (this.current = new ReasoningItem(this.output, this.idFor('rs', this.count++)));
  }
}
