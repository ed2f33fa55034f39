export const REDACTED = '[redacted]';

export type Span = [start: number, end: number];

/** A shorter secret turns up by chance inside other words and numbers. */
const MIN_LONG_SECRET = 8;
/** Other scripts are left out: some put no space around a quoted secret. */
const WORD_CHARACTER = /[\d\p{Script=Latin}]/u;
const ENDS_IN_ESCAPE = /(\\[bfnrt]|\\u[\da-f]{4}|%[\da-f]{2})$/i;

export const isShortSecret = (secret: string): boolean => secret.length < MIN_LONG_SECRET;

/** Where `sought`, which is not empty, stands in the text. */
export function spansOf(text: string, sought: string, wholeWord: boolean): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(sought); at !== -1;) {
    const end = at + sought.length;
    const counts = !wholeWord || (!joins(text, end) && (!joins(text, at) || followsEscape(text, at)));
    if (counts) spans.push([at, end]);
    at = text.indexOf(sought, counts ? end : at + 1);
  }
  return spans;
}

/** The text up to `end`, with `[redacted]` for each span. Spans that overlap become one. */
export function redactSpans(text: string, spans: readonly Span[], end = text.length): string {
  let masked = '';
  let copied = 0;
  for (const [from, to] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (from >= end) break;
    if (from >= copied) masked += text.slice(copied, from) + REDACTED;
    copied = Math.max(copied, to);
  }
  return masked + text.slice(copied, end);
}

/** Masks each secret in a message, as it is and as JSON or a URL writes it. A short one counts only as a whole word. */
export function redactSecrets(text: string, secrets: readonly string[]): string {
  const spans = secrets.flatMap((secret) => {
    const inJson = JSON.stringify(secret).slice(1, -1);
    const inUrl = encodeURIComponent(secret.replace(/\p{Surrogate}/gu, '\uFFFD'));
    const forms = new Set([secret, inJson, inJson.replaceAll('/', '\\/'), inUrl]);
    return [...forms].filter(Boolean).flatMap((form) => spansOf(text, form, isShortSecret(secret)));
  });
  return redactSpans(text, spans);
}

/** Whether the characters on both sides of a position belong to one word. */
function joins(text: string, at: number): boolean {
  return WORD_CHARACTER.test(text.charAt(at - 1)) && WORD_CHARACTER.test(text.charAt(at));
}

function followsEscape(text: string, at: number): boolean {
  return ENDS_IN_ESCAPE.test(text.slice(Math.max(0, at - 6), at));
}
