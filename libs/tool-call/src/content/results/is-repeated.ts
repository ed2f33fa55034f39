import { canonicalJson, isJsonObject, stringifyJson, tryParseJson, type Json } from '@toolgate/exact-json';

/** Where servers put a value that is not an object, since structured content had to be one. */
const WRAPPER_KEYS = new Set(['result', 'results', 'content', 'data', 'items', 'output', 'text', 'value']);
/** A model is not shown the `text` of these blocks. */
const WITHOUT_TEXT = new Set<Json | undefined>(['image', 'audio', 'resource_link']);
const PYTHON_WORDS = new Map<Json, string>([
  [true, 'True'],
  [false, 'False'],
  [null, 'None'],
]);

/** Whether the content blocks say all that the structured data does, so that a model would read it twice. */
export function isRepeated(data: Json, blocks: readonly Json[]): boolean {
  if (blocks.length === 0) return false;
  const inner = unwrapped(data);
  if (inSomeBlock(data, blocks) || (inner !== data && inSomeBlock(inner, blocks))) return true;
  // The Python SDK gives each item of a list a block of its own.
  if (!Array.isArray(inner) || inner.length !== blocks.length) return false;
  return inner.every((item, at) => isCopy(item, blocks[at]) || inSomeBlock(item, blocks.slice(at, at + 1)));
}

function unwrapped(data: Json): Json {
  const [only, other] = isJsonObject(data) ? Object.entries(data) : [];
  return only && !other && WRAPPER_KEYS.has(only[0]) ? (only[1] ?? null) : data;
}

function inSomeBlock(value: Json, blocks: readonly Json[]): boolean {
  const texts = blocks.flatMap((block) => textIn(block) ?? []);
  const plain = typeof value === 'string' ? value : PYTHON_WORDS.get(value);
  if (texts.some((text) => text === plain)) return true;
  const written = stringifyJson(value);
  if (texts.includes(written)) return true;
  const candidates = texts.filter((text) => text.length * 2 >= written.length);
  const canonical = candidates.length > 0 && canonicalJson(value);
  return candidates.some((text) => {
    const read = tryParseJson(jsonIn(text, written));
    return read !== undefined && canonicalJson(read) === canonical;
  });
}

/** The part of a text that could be the object or list `written`, without a sentence or a code fence around it. */
function jsonIn(text: string, written: string): string {
  const [opening, closing] = [written.charAt(0), written.slice(-1)];
  if (opening !== '{' && opening !== '[') return text;
  return text.slice(Math.max(0, text.indexOf(opening)), text.lastIndexOf(closing) + 1);
}

/** Whether an item is the block itself, as it is when a tool is declared to return content blocks. */
function isCopy(item: Json, block: Json | undefined): boolean {
  if (!isJsonObject(item) || !isJsonObject(block) || item.type === undefined) return false;
  return Object.entries(item).every(([key, value = null]) => {
    const copy = block[key] ?? null;
    return value === copy || value === null || canonicalJson(value) === canonicalJson(copy);
  });
}

function textIn(block: Json): string | undefined {
  if (!isJsonObject(block)) return typeof block === 'string' ? block : undefined;
  const { text } = block.type === 'resource' && isJsonObject(block.resource) ? block.resource : block;
  return typeof text === 'string' && !WITHOUT_TEXT.has(block.type) ? text : undefined;
}
