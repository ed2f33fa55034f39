import type { Json, JsonObject } from '@toolgate/exact-json';
import type { OutputItems } from './output-items';

/** An open message of one part: text, or a refusal. */
export class MessageItem {
  private readonly kind: 'output_text' | 'refusal';
  private text = '';
  private annotations: readonly Json[] = [];

  constructor(
    private readonly output: OutputItems,
    id: string,
    { kind = 'output_text', phase }: { kind?: 'output_text' | 'refusal'; phase?: string } = {},
  ) {
    this.kind = kind;
    output.open({ id, type: 'message', status: 'in_progress', role: 'assistant', content: [], phase });
    void output.tell('content_part.added', { content_index: 0, part: this.part() });
  }

  add(delta: string): void | Promise<void> {
    this.text += delta;
    const logprobs = this.kind === 'refusal' ? undefined : [];
    return this.output.tell(`${this.kind}.delta`, { content_index: 0, delta, logprobs });
  }

  annotate(annotations: readonly Json[]): void {
    this.annotations = annotations;
    annotations.forEach((annotation, index) => {
      void this.output.tell('output_text.annotation.added', { content_index: 0, annotation_index: index, annotation });
    });
  }

  close(fields?: JsonObject): void {
    const part = this.part();
    const { type, annotations, ...whole } = part;
    void this.output.tell(`${this.kind}.done`, { content_index: 0, ...whole });
    void this.output.tell('content_part.done', { content_index: 0, part });
    this.output.close({ status: 'completed', content: [part], ...fields });
  }

  private part(): JsonObject {
    const { kind: type, text } = this;
    return type === 'refusal'
      ? { type, refusal: text }
      : { type, text, annotations: [...this.annotations], logprobs: [] };
  }
}
