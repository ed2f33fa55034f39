/** 1 for each byte that is not white space in UTF-8. */
const KEPT = Uint8Array.from({ length: 256 }, (_, byte) => Number(byte > 0x7f || /\S/.test(String.fromCharCode(byte))));
/** White space of more than one byte, or after half a character, which its removal could join to the other half. */
const NEEDS_CHARACTERS = /[^\S\t-\r ]|[\ud800-\udbff]\s/;

/** Clients trim an answer, and join its parts in different ways. */
export function withoutSpace(text: string): string {
  return text.replace(/\s+/g, '');
}

/** `withoutSpace` as UTF-8, in a third of the time. Every answer of a history passes here in each later turn. */
export function bytesWithoutSpace(text: string): Buffer {
  const bytes = Buffer.from(NEEDS_CHARACTERS.test(text) ? withoutSpace(text) : text);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    bytes[length] = byte;
    length += KEPT[byte] as number;
  }
  return bytes.subarray(0, length);
}
