/** For each kind of entry, what one is in a text that holds several. Quotes keep an entry whole. */
const ENTRY = {
  /** Names of tools, models and hosts. */
  words: /"[^"]*"|“[^”]*”|'[^'\s]*'|(?:\[[\da-f.]*:[\da-f:.]*\]|[^\s,;，、[\]])+/gi,
  /** Names with spaces. A comma inside a directory name, as in `CN=finance,OU=groups`, stays. */
  phrases: /\s*"[^"]*"|(?:,(?=\s*\w+=)|[^\r\n\t,;，、])+/g,
  /** A comma ends one only before a space or another URI. */
  uris: /"[^"]*"|[^\s,](?:,(?!\s|$|[a-z][\w+.-]*:\/)|[^\s,])*/gi,
  /** Of arguments, as in `card["long number"]`. */
  paths: /(?:\[[^\]]*\]|[^\s,;])+/g,
  /** Regular expressions, in which any character has a meaning. */
  lines: /[^\r\n]+/g,
};

export type EntryKind = keyof typeof ENTRY;

/** The distinct entries in what was typed or pasted. */
export function splitEntries(text: string, kind: EntryKind): string[] {
  const found = (text.match(ENTRY[kind]) ?? []).map((entry) => entry.trim());
  const entries = kind === 'lines' ? found : found.map((entry) => entry.replace(/^["“'](.*)["”']$/, '$1'));
  return [...new Set(entries.filter(Boolean))];
}
