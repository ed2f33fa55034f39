const graphemes = new Intl.Segmenter('en');
/** In UTF-16 units. A longer cluster is no character that anyone typed, and may be cut between its code points. */
const MAX_CLUSTER = 64;

/** The last place, at or before `limit`, that lies between two characters as a reader sees them. */
export function cutPoint(text: string, limit: number): number {
  if (text.length <= limit) return text.length;
  if (limit <= 0) return 0;
  if (text.charCodeAt(limit - 1) < 0x80 && text.charCodeAt(limit) < 0x80) return limit;
  const start = graphemes.segment(text.slice(0, limit + 2)).containing(limit)?.index ?? limit;
  if (limit - start <= MAX_CLUSTER) return start;
  return (text.codePointAt(limit - 1) ?? 0) > 0xffff ? limit - 1 : limit;
}
