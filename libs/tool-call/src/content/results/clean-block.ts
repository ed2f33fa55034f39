import type { FilePart, TextPart } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import type { Cleaner } from './cleaner';
import { sniffType } from './sniff-type';
import { decodeText, encodeText } from './text-blob';

/** One content block, as a model and as an MCP client receive it. */
export interface Block {
  readonly parts: readonly (TextPart | FilePart)[];
  readonly mcp: JsonObject;
}

const MEDIA_TYPE = /^[\w.+-]{1,64}\/[\w.+-]{1,100}$/;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)$/;
/** What a file takes from the allowance of characters, so that their number is bounded too. */
const FILE_CHARACTERS = 1000;

export function textBlock(text: string): Block {
  return { parts: [{ type: 'text', text }], mcp: { type: 'text', text } };
}

/** Only known fields pass. Anything malformed becomes text or a short note, never an error. */
export function cleanBlock(block: Json, cleaner: Cleaner): Block {
  if (!isJsonObject(block)) return textBlock(cleaner.text(asText(block)));
  const { parts, mcp } = cleanKind(block, cleaner);
  if (!isJsonObject(block.annotations)) return { parts, mcp };
  const { audience, priority, lastModified } = block.annotations;
  const annotations = cleaner.object({ audience, priority, lastModified });
  return { parts, mcp: cleaner.truncated ? mcp : { ...mcp, annotations } };
}

function cleanKind(block: JsonObject, cleaner: Cleaner): Block {
  const { type, resource } = block;
  if (type === 'image' || type === 'audio') {
    const file = readFile(block.data, block.mimeType ?? block.mime_type, cleaner);
    if (typeof file === 'string') return note(`The ${type} is left out: ${file}.`, cleaner);
    return { parts: [filePart(file)], mcp: { type, data: file.base64, mimeType: file.mediaType } };
  }
  if (type === 'resource_link') {
    const fields = textFields(block, ['uri', 'name', 'title', 'description', 'mimeType'], cleaner);
    const size = Number.isSafeInteger(block.size) ? block.size : undefined;
    const { parts } = heading('Resource link', fields, cleaner);
    return { parts, mcp: { type, uri: '', name: '', ...fields, size } };
  }
  if (type === 'resource' && isJsonObject(resource)) return cleanResource(resource, cleaner);
  if (block.text !== undefined) return textBlock(cleaner.text(asText(block.text)));
  const kind = typeof type === 'string' && /^\w{1,40}$/.test(type) ? `'${type}'` : 'unknown';
  return note(`Content of type ${kind} is left out.`, cleaner);
}

function cleanResource(resource: JsonObject, cleaner: Cleaner): Block {
  const fields = textFields(resource, ['uri', 'mimeType'], cleaner);
  const { parts } = heading('Resource', fields, cleaner);
  const block = (part: TextPart | FilePart, content: JsonObject): Block => ({
    parts: [...parts, part],
    mcp: { type: 'resource', resource: { uri: '', ...fields, ...content } },
  });

  const { blob, mimeType } = resource;
  if (typeof blob !== 'string') {
    const text = cleaner.text(asText(resource.text));
    return block({ type: 'text', text }, { text });
  }
  if (TEXT_TYPE.test(bareType(mimeType))) {
    const bytes = Buffer.from(withoutDataUrl(blob), 'base64');
    const decoded = decodeText(bytes, mimeType as string);
    const text = cleaner.text(decoded);
    // A client may ignore the charset, so the bytes must be clean as UTF-8 too.
    const untouched = text === decoded && (bytes.equals(Buffer.from(text)) || cleaner.isClean(bytes.toString()));
    const content = untouched ? { blob: bytes.toString('base64') } : encodeText(text, fields.mimeType ?? '', bytes);
    return block({ type: 'text', text }, content);
  }
  const file = readFile(blob, mimeType, cleaner);
  if (typeof file === 'string') return note(`The resource is left out: ${file}.`, cleaner);
  return block(filePart(file), { blob: file.base64 });
}

interface File {
  readonly base64: string;
  readonly mediaType: string;
}

/** The file, or why it cannot be passed on. */
function readFile(data: Json | undefined, mimeType: Json | undefined, cleaner: Cleaner): File | string {
  const written = typeof data === 'string' ? withoutDataUrl(data) : '';
  const size = Buffer.byteLength(written, 'base64');
  if (size > cleaner.fileRoom) {
    cleaner.flags.add('file_left_out');
    return `its ${size} bytes would take this request past its limit on files`;
  }
  if (/[^\w+/=\s-]/.test(written)) return 'its data is not base64';
  const bytes = Buffer.from(written, 'base64');
  const base64 = bytes.toString('base64');
  if (base64 === '') return 'it has no data';
  const type = bareType(mimeType);
  if (cleaner.sought.forms.some((form) => base64.includes(form) || type.includes(form.toLowerCase()))) {
    cleaner.flags.add('redacted');
    return 'it holds a credential';
  }
  cleaner.spend(FILE_CHARACTERS);
  cleaner.fileRoom -= bytes.length;
  const sniffed = type.startsWith('audio/') ? undefined : sniffType(bytes);
  return { base64, mediaType: sniffed ?? (MEDIA_TYPE.test(type) ? type : 'application/octet-stream') };
}

function withoutDataUrl(data: string): string {
  return data.replace(/^data:[^,]{0,200},/, '');
}

function filePart({ base64, mediaType }: File): FilePart {
  return { type: 'file', mediaType, source: { base64 } };
}

function bareType(mimeType: Json | undefined): string {
  return typeof mimeType === 'string' ? (mimeType.split(';', 1)[0] as string).trim().toLowerCase() : '';
}

function textFields(from: JsonObject, names: string[], cleaner: Cleaner): Record<string, string> {
  const present = names.filter((name) => typeof from[name] === 'string');
  return Object.fromEntries(present.map((name) => [name, cleaner.text(from[name] as string)]));
}

function heading(kind: string, fields: Record<string, string>, cleaner: Cleaner): Block {
  const values = Object.values(fields);
  const text = `[${kind}: ${values.join(' | ')}]`;
  cleaner.spend(text.length - values.join('').length);
  return textBlock(text);
}

function note(text: string, cleaner: Cleaner): Block {
  return textBlock(cleaner.text(`[${text}]`));
}

function asText(value: Json | undefined): string {
  return typeof value === 'string' ? value : value === undefined || value === null ? '' : stringifyJson(value);
}
