import { ConditionFailure } from '../condition-failure';
import type { Definitions } from './overloads';

/* CEL counts positions in code points, and JavaScript in UTF-16 units. An `offset` here is the latter. */

const SPACE = /\p{White_Space}/u;
const LETTERS = 26;
/** The bit in which an ASCII letter's two cases differ. */
const CASE_BIT = 0x20;

function outOfRange(): never {
  throw new ConditionFailure('index out of range');
}

function nextOffset(text: string, offset: number): number {
  return offset + ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);
}

function offsetOf(text: string, position: bigint): number {
  let offset = 0;
  for (let left = Number(position); left > 0 && offset <= text.length; left--) offset = nextOffset(text, offset);
  return position < 0n || offset > text.length ? outOfRange() : offset;
}

/** -1, for "not found", stays -1. */
function positionOf(text: string, offset: number): bigint {
  let position = 0;
  for (let at = 0; at < offset; at = nextOffset(text, at)) position++;
  return offset === -1 ? -1n : BigInt(position);
}

function indexOf(text: string, sought: string, from = 0n): bigint {
  return positionOf(text, text.indexOf(sought, offsetOf(text, from)));
}

function lastIndexOf(text: string, sought: string, from?: bigint): bigint {
  return positionOf(text, text.lastIndexOf(sought, from === undefined ? text.length : offsetOf(text, from)));
}

function substring(text: string, start: bigint, end?: bigint): string {
  if (end !== undefined && end < start) outOfRange();
  return text.slice(offsetOf(text, start), end === undefined ? text.length : offsetOf(text, end));
}

/** The last of `limit` parts holds all the rest. A negative limit is none. */
function split(text: string, separator: string, limit = -1n): string[] {
  if (limit === 0n) return [];
  const parts = separator === '' ? [...text] : text.split(separator);
  if (limit > 0n && parts.length > limit) parts.push(parts.splice(Number(limit) - 1).join(separator));
  return parts;
}

/** Replaces the first `limit` places, or with a negative limit all. Empty text is found around every character. */
function replace(text: string, sought: string, replacement: string, limit = -1n): string {
  const parts = sought === '' ? ['', ...text, ''] : text.split(sought);
  const kept = limit < 0n ? [] : parts.splice(Number(limit) + 1);
  return [parts.join(replacement), ...kept].join(sought);
}

function charAt(text: string, position: bigint): string {
  const offset = offsetOf(text, position);
  return text.slice(offset, nextOffset(text, offset));
}

function join(parts: unknown[], separator = ''): string {
  if (parts.some((part) => typeof part !== 'string')) throw new ConditionFailure('join() needs a list of strings');
  return parts.join(separator);
}

/** Changes the case of the 26 letters from `first` on, and of no others. */
function flipCase(text: string, first: 'A' | 'a'): string {
  const from = first.charCodeAt(0);
  const bytes = Buffer.from(text, 'utf16le');
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit >= from && unit < from + LETTERS) bytes[at * 2] = unit ^ CASE_BIT;
  }
  return bytes.toString('utf16le');
}

/** JavaScript's own `trim` has another set of spaces. */
function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export const STRINGS: Definitions = {
  '+': { 'string string': (a: string, b: string) => a + b },
  size: { string: (text: string) => positionOf(text, text.length) },
  contains: { 'string string': (text: string, part: string) => text.includes(part) },
  startsWith: { 'string string': (text: string, part: string) => text.startsWith(part) },
  endsWith: { 'string string': (text: string, part: string) => text.endsWith(part) },
  lowerAscii: { string: (text: string) => flipCase(text, 'A') },
  upperAscii: { string: (text: string) => flipCase(text, 'a') },
  trim: { string: trim },
  indexOf: { 'string string': indexOf, 'string string int': indexOf },
  lastIndexOf: { 'string string': lastIndexOf, 'string string int': lastIndexOf },
  substring: { 'string int': substring, 'string int int': substring },
  split: { 'string string': split, 'string string int': split },
  charAt: { 'string int': charAt },
  replace: { 'string string string': replace, 'string string string int': replace },
  reverse: { string: (text: string) => [...text].reverse().join('') },
  join: { list: join, 'list string': join },
};
