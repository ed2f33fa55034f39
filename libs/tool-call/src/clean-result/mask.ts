import type { RE2JS } from 're2js';
import { secretForms } from './secret-forms';
import { origins, unescaped } from './unescape';

const MASK = '[redacted]';
/** Such as a URL, in JSON, in JSON. */
const MAX_ESCAPE_LAYERS = 3;

type Span = [start: number, end: number];

export interface Sought {
  readonly forms: readonly string[];
  readonly patterns: readonly RE2JS[];
}

/** Replaces each secret in a text, however it is escaped. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  return mask(text, { forms: secretForms(secrets), patterns: [] }, text.length);
}

/** The text up to `end`, masked. What lies past `end` is searched too, so that a match across it leaves no half. */
export function mask(text: string, sought: Sought, end: number): string {
  if (sought.forms.length + sought.patterns.length === 0) return text.slice(0, end);
  let masked = '';
  let copied = 0;
  for (const [from, to] of spansIn(text, sought, MAX_ESCAPE_LAYERS).sort((a, b) => a[0] - b[0])) {
    if (from >= end) break;
    if (from >= copied) masked += text.slice(copied, from) + MASK;
    copied = Math.max(copied, to);
  }
  return masked + text.slice(copied, end);
}

function spansIn(text: string, sought: Sought, layers: number): Span[] {
  const spans: Span[] = [];
  for (const form of sought.forms) {
    for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + form.length)) {
      spans.push([at, at + form.length]);
    }
  }
  for (const pattern of sought.patterns) {
    // `test` runs on a DFA, many times faster than finding where the matches are.
    if (!pattern.test(text)) continue;
    for (const found = pattern.matcher(text); found.find();) {
      if (found.end() > found.start()) spans.push([found.start(), found.end()]);
    }
  }

  const inner = layers > 0 ? unescaped(text) : text;
  const hidden = inner === text ? [] : spansIn(inner, sought, layers - 1);
  if (hidden.length === 0) return spans;
  const origin = origins(text);
  return spans.concat(hidden.map(([from, to]) => [origin[from], origin[to]] as Span));
}
