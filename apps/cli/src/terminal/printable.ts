/** What a terminal would obey or hide: controls, direction marks, invisible characters and half surrogates. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

/** One line that is safe to print. The escapes are JSON's, so compact JSON keeps its meaning. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (found) => found.split('').map(escapeUnit).join(''));
}

function escapeUnit(unit: string): string {
  return unit === '\n' ? '\\n' : `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
