import { callsOf, textOf, type Delta, type Round } from '@toolgate/conversation';
import { thoughtSignature } from '../../shared/provider-state';
import type { ItemIds } from '../item-id';
import { callState } from '../round-state';
import { MessageItem } from './message-item';
import type { OutputItems } from './output-items';
import { ReasoningItem } from './reasoning-item';

/** Writes what the model says in one round, as reasoning items and messages. */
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
    if (delta.type === 'text' && !this.withholds) return this.message().add(delta.text);
    if (delta.type !== 'reasoning-end') return;
    if (delta.options || this.current instanceof ReasoningItem) this.reasoning().endBlock(delta.options);
  }

  end({ turn, finish }: Round): void {
    const texts = turn.parts.filter((part) => part.type === 'text');
    if (this.withholds && callsOf(turn).length === 0) {
      const answer = textOf(texts.filter(({ options }) => options?.openai?.phase !== 'commentary'));
      if (answer) void this.message().add(answer);
    }
    const refusal = turn.native?.dialect === 'openai' ? turn.native.value.refusal : undefined;
    if (refusal && typeof refusal === 'string') {
      this.current?.close();
      void (this.current = new MessageItem(this.output, this.idFor('msg', this.count++), 'refusal')).add(refusal);
    }
    if (this.current instanceof MessageItem) {
      const signature = texts.map(({ options }) => thoughtSignature(options)).findLast(Boolean);
      this.current.close({
        status: finish === 'length' || finish === 'content-filter' ? 'incomplete' : 'completed',
        phase: texts.at(-1)?.options?.openai?.phase,
        extra_content: signature && { google: { thought_signature: signature } },
      });
      this.current = undefined;
    }
    const state = finish === 'tool-calls' ? callState(turn, this.withholds) : undefined;
    (state ? this.reasoning() : this.current)?.close(state);
  }

  private message(): MessageItem {
    if (this.current instanceof MessageItem) return this.current;
    this.current?.close();
    return (this.current = new MessageItem(this.output, this.idFor('msg', this.count++)));
  }

  private reasoning(): ReasoningItem {
    if (this.current instanceof ReasoningItem) return this.current;
    this.current?.close();
    return (this.current = new ReasoningItem(this.output, this.idFor('rs', this.count++)));
  }
}
