import { createHash } from 'node:crypto';
import type { FilePart, TextPart } from '@toolgate/conversation';
import { cachingCompiler } from '@toolgate/decision';
import type { Json, JsonObject } from '@toolgate/exact-json';
import type { RE2JS } from 're2js';
import { OutOfTime, schemaProblems, withinTime } from '../arguments';
import { cleanBlock, textBlock, type Block } from './clean-block';
import { cleanStructured } from './clean-structured';
import { Cleaner } from './cleaner';
import { cutPoint } from './cut';
import { fence } from './fence';
import { isRepeated } from './is-repeated';
import { secretForms, secretWords } from './secret-forms';

export interface CleanOptions {
  readonly secrets: readonly string[];
  /** RE2 patterns. */
  readonly redact: readonly string[];
  /** In UTF-16 units. The gateway's own notes and the fence come on top. */
  readonly maxChars: number;
  /** The bytes that all the result's files may take together. A file that does not fit becomes a note. */
  readonly maxFileBytes: number;
  readonly outputSchema?: JsonObject | undefined;
  readonly untrusted: boolean;
  readonly label: string;
}

export interface CleanResult {
  /** For the model. Never empty. */
  readonly content: (TextPart | FilePart)[];
  readonly isError: boolean;
  readonly flags: string[];
  /** The size of the files that were kept. */
  readonly fileBytes: number;
  /** Describes the content, without its fence, for the audit log. */
  readonly summary: { digest: string; size: number; excerpt: string };
  /** The whole text that the excerpt is cut from. */
  readonly plainText: string;
  /** The same result for an MCP client. */
  toMcp(): JsonObject;
}

interface Cleaned {
  readonly blocks: Block[];
  readonly structured?: Json | undefined;
  readonly flags: Set<string>;
  readonly fileBytes: number;
}

const EXCERPT_LENGTH = 500;
const MAX_NOTE_LENGTH = 5000;
const REDACT_LIMIT_MS = 1000;
const MAX_BLOCKS = 10_000;
const NO_CONTENT: TextPart = { type: 'text', text: '[The tool returned no content.]' };

/** Makes a server's result fit to show and to log. It takes any object, since the tool has already run. */
export function cleanResult(given: JsonObject, options: CleanOptions): CleanResult {
  const result = withUsualNames(given);
  const isError = result.isError === true || result.isError === 'true';
  const mismatch = isError ? null : outputProblems(result, options.outputSchema);
  const { blocks, structured, flags, fileBytes } = cleanInTime(result, options, mismatch);
  const parts = joinText(blocks);
  const { summary, plainText } = summarise(parts);
  return {
    content: options.untrusted ? fence(parts, options.label, summary.digest) : parts.length ? parts : [NO_CONTENT],
    isError,
    flags: [...flags],
    fileBytes,
    summary,
    plainText,
    toMcp() {
      const content = blocks.map(({ mcp }) => mcp);
      return {
        content: options.untrusted ? (fence(content, options.label, summary.digest) as JsonObject[]) : content,
        ...(structured !== undefined && { structuredContent: structured }),
        ...(isError && { isError }),
      };
    },
  };
}

/** Servers that write their own JSON may keep Python's spelling, or the field of MCP's first draft. */
function withUsualNames(result: JsonObject): JsonObject {
  const { content, isError = result.is_error } = result;
  const { structuredContent = result.structured_content ?? result.toolResult } = result;
  return { content, isError, structuredContent };
}

function outputProblems({ structuredContent }: JsonObject, schema: JsonObject | undefined): string | null {
  if (!schema) return null;
  if (structuredContent === undefined) return 'it has no structured content';
  return schemaProblems(schema, structuredContent, 'the structured content');
}

let compile = cachingCompiler();

/** One RE2 search is linear, but finding every match need not be. What cannot be redacted is not shown. */
function cleanInTime(result: JsonObject, options: CleanOptions, mismatch: string | null): Cleaned {
  const { redact } = options;
  if (redact.length === 0) return clean(result, options, [], mismatch);
  const job = (): Cleaned => clean(result, options, redact.map(compile), mismatch);
  try {
    return withinTime(REDACT_LIMIT_MS, job, () => (compile = cachingCompiler()));
  } catch (error) {
    const cause = error instanceof OutOfTime ? 'took too long on it' : 'could not be applied';
    const note = `[The tool ran, but its result is withheld: the source's redact patterns ${cause}.]`;
    return { blocks: [textBlock(note)], flags: new Set(['withheld']), fileBytes: 0 };
  }
}

function clean(result: JsonObject, options: CleanOptions, patterns: RE2JS[], mismatch: string | null): Cleaned {
  const flags = new Set<string>();
  const sought = { forms: secretForms(options.secrets), words: secretWords(options.secrets), patterns };
  const cleaner = new Cleaner(sought, options.maxChars, flags, options.maxFileBytes);
  const { content, structuredContent: data } = result;
  const given = Array.isArray(content) ? content : content === undefined || content === null ? [] : [content];

  const blocks: Block[] = [];
  for (const block of given) {
    if (blocks.length === MAX_BLOCKS) cleaner.truncated = true;
    if (!cleaner.admits()) break;
    blocks.push(cleanBlock(block, cleaner));
    cleaner.spend(1);
  }

  let structured: Json | undefined;
  // Many servers write null for "none". It is data when a schema asks for data, or it is all that there is.
  if (data !== undefined && !(data === null && given.length > 0 && !options.outputSchema) && !cleaner.truncated) {
    const repeated = isRepeated(data, given);
    const { text, value } = cleanStructured(data, repeated ? cleaner.fork(options.maxChars) : cleaner);
    if (!repeated) blocks.push(textBlock(text));
    structured = value;
  }
  if (cleaner.truncated) {
    flags.add('truncated');
    blocks.push(textBlock(`[The result was truncated: it is longer than ${options.maxChars} characters.]`));
  }
  if (mismatch) {
    flags.add('output_schema_mismatch');
    const problems = cleaner.fork(MAX_NOTE_LENGTH).text(mismatch);
    blocks.push(textBlock(`[The tool ran, but its result does not match its output schema: ${problems}.]`));
  }
  return { blocks, structured, flags, fileBytes: options.maxFileBytes - cleaner.fileRoom };
}

/** Neighbouring texts become one part, a line each. */
function joinText(blocks: readonly Block[]): (TextPart | FilePart)[] {
  const joined: (TextPart | FilePart)[] = [];
  for (const { parts } of blocks) {
    for (const part of parts) {
      const last = joined.at(-1);
      if (part.type === 'text' && part.text === '') continue;
      if (part.type !== 'text' || last?.type !== 'text') joined.push(part);
      else joined[joined.length - 1] = { type: 'text', text: `${last.text}\n${part.text}` };
    }
  }
  return joined;
}

function summarise(parts: readonly (TextPart | FilePart)[]): Pick<CleanResult, 'summary' | 'plainText'> {
  const hash = createHash('sha256');
  let size = 0;
  const lines = parts.map((part) => {
    const file = part.type === 'file' && 'base64' in part.source ? part.source.base64 : '';
    const bytes = Buffer.from(part.type === 'text' ? part.text : file, part.type === 'text' ? 'utf8' : 'base64');
    hash.update(bytes);
    size += bytes.length;
    return part.type === 'text' ? part.text : `[${part.mediaType}, ${bytes.length} bytes]`;
  });
  const text = lines.join('\n');
  const excerpt = text.slice(0, cutPoint(text, EXCERPT_LENGTH));
  return { summary: { digest: hash.digest('hex'), size, excerpt }, plainText: text };
}
