import type { VendorOptions } from '@toolgate/conversation';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { writeSignature } from '../carried-state';
import { messageEvent } from './message-event';
import { thinkingBlock } from './message-fields';
import type { UseBlock } from './round-calls';

/** Gives the events for a message's blocks, as text. It numbers them, and keeps one open at a time. */
export class BlockStream {
  private index = -1;
  private open: 'text' | 'thinking' | undefined;

  say(type: 'text' | 'thinking', text: string): string {
    const block = type === 'text' ? { type, text: '' } : { type, thinking: '', signature: '' };
    const start = this.open === type ? '' : this.start(block);
    this.open = type;
    return start + this.delta({ type: `${type}_delta`, [type]: text });
  }

  /** Thinking that the provider withholds is only a signature. */
  endThinking(options: VendorOptions | undefined): string {
    if (this.open === 'thinking') return this.close(options);
    if (!options) return '';
    const block = thinkingBlock({ text: '', options });
    return block.type === 'thinking' ? this.say('thinking', '') + this.close(options) : this.whole(block);
  }

  /** For a search, or a call to one of the app's tools. Claude Code and the AI SDK need an MCP call `whole`. */
  use(block: UseBlock): string {
    const start = this.start({ ...block, input: {} });
    return start + this.delta({ type: 'input_json_delta', partial_json: stringifyJson(block.input) }) + this.stop();
  }

  whole(block: JsonObject): string {
    return this.start(block) + this.stop();
  }

  /** Ends the text or thinking that is open, if any. */
  close(options?: VendorOptions): string {
    const { open } = this;
    this.open = undefined;
    if (open !== 'thinking') return open ? this.stop() : '';
    return this.delta({ type: 'signature_delta', signature: writeSignature(options) }) + this.stop();
  }

  private start(block: JsonObject): string {
    return this.close() + messageEvent('content_block_start', { index: ++this.index, content_block: block });
  }

  private delta(delta: JsonObject): string {
    return messageEvent('content_block_delta', { index: this.index, delta });
  }

  private stop(): string {
    return messageEvent('content_block_stop', { index: this.index });
  }
}
