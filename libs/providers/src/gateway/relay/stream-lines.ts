import { isJsonObject, tryParseJson } from '@toolgate/exact-json';

/* A relayed stream is read as Latin-1, which keeps every byte and is far cheaper than decoding it. */

/** Gives a stream's text in whole lines. */
export class WholeLines {
  /** Whether the last text that was given is exactly its chunk. */
  isChunk = false;
  private partial = '';

  add(chunk: Buffer): string {
    const text = chunk.toString('latin1');
    const end = text.endsWith('\n') ? text.length : Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    this.isChunk = this.partial === '' && end === text.length;
    const whole = end > 0 ? this.partial + text.slice(0, end) : '';
    this.partial = (end > 0 ? '' : this.partial) + text.slice(end);
    return whole;
  }

  /** What follows the last line break. */
  rest(): string {
    this.isChunk = false;
    return this.partial;
  }
}

/** The `data` lines in which a global `pattern` matches, each once, with where it starts and ends. */
export function* dataLinesWith(text: string, pattern: RegExp): Generator<{ data: string; start: number; end: number }> {
  let end = 0;
  for (const { index } of text.matchAll(pattern)) {
    if (index < end) continue;
    let start = index;
    while (start > end && !isLineBreak(text, start - 1)) start--;
    for (end = index; end < text.length && !isLineBreak(text, end);) end++;
    if (text.startsWith('data:', start)) yield { data: text.slice(start + 5, end), start, end };
  }
}

function isLineBreak(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code === 10 || code === 13;
}

/** In the model's text the quotes would be escaped, so these cannot match there. */
export const USAGE_OBJECT = /"usage"\s*:\s*\{/g;
const NULL_USAGE = /, ?"usage": ?null|"usage": ?null, ?/g;

/** Far quicker than a pattern, and false for most of a stream. */
export const mentionsUsage = (text: string): boolean => text.includes('usage"');

/**
 * Takes out of a Chat Completions stream what `include_usage` adds to it: a last chunk with no choices, and a null in
 * each of the others. Call the result with each piece of whole lines.
 */
export function withoutAskedUsage(): (text: string) => string {
  /** The line breaks after a removed chunk are removed too, and may come later. */
  let removing = false;
  return (text) => {
    if (!removing && !mentionsUsage(text)) return text;
    let kept = '';
    let from = 0;
    const keep = (to?: number): void => {
      const piece = removing ? text.slice(from, to).replace(/^[\r\n]+/, '') : text.slice(from, to);
      removing &&= piece === '';
      kept += piece;
    };
    for (const { data, start, end } of dataLinesWith(text, USAGE_OBJECT)) {
      const chunk = tryParseJson(data);
      if (!isJsonObject(chunk) || chunk.error || (Array.isArray(chunk.choices) && chunk.choices.length > 0)) continue;
      keep(start);
      [from, removing] = [end, true];
    }
    keep();
    return kept.replace(NULL_USAGE, '');
  };
}
