import type { ChainLink } from './seal-event';

/** Legal inside a JSON string, but some line readers split on them. */
const UNICODE_LINE_BREAKS = /[\u0085\u2028\u2029]/g;

/** One line of a JSONL export: the header's fields, and what a verifier needs beside them. */
export function exportLine({ seq, header, salt, payload, prev, hash }: ChainLink): string {
  return jsonLine(
    `{"seq":${seq},${header.slice(1, -1)},"salt":${JSON.stringify(salt)},"payload":${payload},"prev":"${prev}","hash":"${hash}"}`,
  );
}

/** JSON text as what every reader takes for one line. */
export function jsonLine(json: string): string {
  return `${json.replace(UNICODE_LINE_BREAKS, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`;
}
