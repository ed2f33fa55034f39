/** A JSON escape, one percent-encoded character, or a character that takes no room. */
const ESCAPE =
  /\\u[\da-fA-F]{4}|\\["\\/bfnrt]|%[0-7][\da-fA-F]|%[c-fC-F][\da-fA-F](?:%[89abAB][\da-fA-F]){1,3}|\p{Default_Ignorable_Code_Point}/gu;

function decode(escape: string): string {
  if (escape.startsWith('\\')) return JSON.parse(`"${escape}"`) as string;
  return escape.startsWith('%') ? Buffer.from(escape.replaceAll('%', ''), 'hex').toString() : '';
}

/** Undoes one layer of escapes. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, decode);
}

/** For each position in `unescaped(text)`, its end included, the position in `text` that it came from. */
export function origins(text: string): Uint32Array {
  const positions = new Uint32Array(text.length + 1);
  let filled = 0;
  let at = 0;
  for (const { 0: escape, index } of text.matchAll(ESCAPE)) {
    while (at < index) positions[filled++] = at++;
    positions.fill(index, filled, (filled += decode(escape).length));
    at += escape.length;
  }
  while (at <= text.length) positions[filled++] = at++;
  return positions;
}
