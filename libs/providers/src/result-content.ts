import type { FilePart, ToolResultPart } from '@toolgate/conversation';

/** The image types that every vendor takes. */
const IMAGE_TYPES = new Set(['image/png', 'image/jpeg', 'image/gif', 'image/webp', 'image/*']);

export function isViewable(file: FilePart): boolean {
  return IMAGE_TYPES.has(file.mediaType);
}

/** What the model reads in place of a tool's file. */
export function fileNote({ mediaType, source }: FilePart, fate: string): string {
  const extent = 'base64' in source ? `${Buffer.byteLength(source.base64, 'base64')} bytes` : source.url;
  return `[${mediaType}, ${extent}: ${fate}]`;
}

export const NOT_SHOWN = 'this model cannot be shown it';

/** In place of a message that is empty, which some providers refuse. */
export const NOTHING_SAID = '(empty)';

/** For dialects with no error flag, where the text alone must show that the call failed. */
export function flaggedText({ isError }: ToolResultPart, text: string): string {
  return isError && !/^error\b/i.test(text) ? `Error: ${text}` : text;
}
