import { TextDecoder } from 'node:util';

const CHARSET = /;\s*charset\s*=\s*"?([\w.:-]{1,40})"?/i;
const XML_ENCODING = /^(<\?xml\s[^>]*?encoding\s*=\s*["'])([\w.:-]+)/;
const XML_DECLARATION_BYTES = 200;
const BYTE_ORDER_MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };

/** A byte order mark decides the charset, then the media type, then an XML declaration. The default is UTF-8. */
export function decodeText(bytes: Buffer, mimeType: string): string {
  const charset =
    markedCharset(bytes) ??
    CHARSET.exec(mimeType)?.[1] ??
    XML_ENCODING.exec(bytes.toString('latin1', 0, XML_DECLARATION_BYTES))?.[2];
  const decoder = decoderFor(charset);
  // Without `stream`, some versions of Node read windows-1252 as Latin-1, which has no euro sign.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

function markedCharset(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 3);
  return Object.entries(BYTE_ORDER_MARKS).find(([mark]) => start.startsWith(mark))?.[1];
}

function decoderFor(charset: string | undefined): TextDecoder {
  try {
    return new TextDecoder(charset);
  } catch {
    return new TextDecoder();
  }
}

/** A blob in place of `original`, in UTF-8, with each declaration of a charset saying so. */
export function encodeText(text: string, mimeType: string, original: Buffer): { blob: string; mimeType: string } {
  const mark = markedCharset(original) ? '\ufeff' : '';
  return {
    blob: Buffer.from(mark + text.replace(XML_ENCODING, '$1UTF-8')).toString('base64'),
    mimeType: mimeType.replace(CHARSET, '; charset=utf-8'),
  };
}
