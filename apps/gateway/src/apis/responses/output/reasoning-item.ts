import type { ReasoningPart } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { signedReasoning, writeRoundState, type RoundState } from '../round-state';
import type { OutputItems } from './output-items';

/** An open reasoning item. Each block of reasoning that has text is one part of its summary. */
export class ReasoningItem {
  private readonly blocks: ReasoningPart[] = [];
  private readonly summary: JsonObject[] = [];
  private text = '';

  constructor(
    private readonly output: OutputItems,
    id: string,
  ) {
    output.open({ id, type: 'reasoning', summary: [] });
  }

  add(delta: string): void | Promise<void> {
    if (!this.text) void this.tell('part.added', { part: { type: 'summary_text', text: '' } });
    this.text += delta;
    return this.tell('text.delta', { delta });
  }

  endBlock(options?: ReasoningPart['options']): void {
    const { text } = this;
    if (text || options) this.blocks.push({ type: 'reasoning', text, options });
    if (!text) return;
    const part = { type: 'summary_text', text };
    void this.tell('text.done', { text });
    void this.tell('part.done', { part });
    this.summary.push(part);
    this.text = '';
  }

  close(state?: RoundState): void {
    this.endBlock();
    const content = writeRoundState({ reasoning: signedReasoning(this.blocks), ...state });
    this.output.close({ summary: this.summary, encrypted_content: content ?? undefined });
  }

  private tell(type: string, fields: object): void | Promise<void> {
    return this.output.tell(`reasoning_summary_${type}`, { summary_index: this.summary.length, ...fields });
  }
}
