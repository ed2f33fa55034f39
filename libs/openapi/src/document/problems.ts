/** Why a whole document cannot be used. The message completes the sentence "The document …". */
export class DocumentError extends Error {
  override readonly name = 'DocumentError';
}

/** Why one operation cannot be offered. The message is a clause, such as "its body is XML". */
export class Unsupported extends Error {}

/** A document's own words, cut short for a message. */
export function quoted(text: string): string {
  return `'${text.length > 200 ? `${text.slice(0, 200)}…` : text}'`;
}
