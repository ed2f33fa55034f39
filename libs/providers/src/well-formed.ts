const ESCAPES = /\\\\|\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]../gi;

/** JSON text with U+FFFD for each half of a character, which a tool leaves when it cuts text. Providers refuse those. */
export function wellFormed(json: string): string {
  return json.includes('\\ud') ? json.replace(ESCAPES, (escape) => (escape.length === 6 ? '\uFFFD' : escape)) : json;
}
