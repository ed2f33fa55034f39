import { redactSpans, spansOf, type Span } from '@toolgate/contracts';
import type { RE2JS } from 're2js';
import { secretForms, secretWords } from './secret-forms';
import { origins, unescaped } from './unescape';

/** How many layers of escaping are undone in search of a secret. A URL in JSON in JSON has three. */
const MAX_ESCAPE_LAYERS = 3;

export interface Sought {
  readonly forms: readonly string[];
  /** These count only as whole words. */
  readonly words: readonly string[];
  readonly patterns: readonly RE2JS[];
}

/** Replaces each secret in a text, however it is escaped. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  return mask(text, { forms: secretForms(secrets), words: secretWords(secrets), patterns: [] }, text.length);
}

/** The text up to `end`, masked. What lies past `end` is searched too, so that a match across it leaves no half. */
export function mask(text: string, sought: Sought, end: number): string {
  if (sought.forms.length + sought.words.length + sought.patterns.length === 0) return text.slice(0, end);
  return redactSpans(text, spansIn(text, sought), end);
}

export function spansIn(text: string, sought: Sought, layers = MAX_ESCAPE_LAYERS): Span[] {
  const spans = [
    ...sought.forms.flatMap((form) => spansOf(text, form, false)),
    ...sought.words.flatMap((word) => spansOf(text, word, true)),
  ];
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
