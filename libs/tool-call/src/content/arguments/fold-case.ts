const NOT_ASCII = /\P{ASCII}/u;

/**
 * One spelling for all the keys that a JSON decoder which ignores case takes as one, as those of Go, .NET and Java can.
 * They fold a character at a time, so the Kelvin sign is `k` and `ſ` is `s`, but `ß` is not `ss`.
 */
export function foldCase(key: string): string {
  return NOT_ASCII.test(key) ? Array.from(key, foldCharacter).join('') : key.toLowerCase();
}

function foldCharacter(character: string): string {
  const upper = character.toUpperCase();
  const lower = (upper.length === character.length ? upper : character).toLowerCase();
  // Only `İ` has a longer lower case: `i` and a combining dot.
  return lower.slice(0, character.length);
}
