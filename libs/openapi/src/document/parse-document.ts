import { isJsonObject, JsonError, MAX_JSON_DEPTH, parseJson, type JsonObject } from '@toolgate/exact-json';
// The `yaml` package takes many times the time and memory for a document of several megabytes.
import { CORE_SCHEMA, defineScalarTag, intCoreTag, load, mergeTag, YAMLException } from 'js-yaml';
import { DocumentError } from './problems';

/** With its aliases expanded. */
const MAX_YAML_VALUES = 5_000_000;

/** What people leave in a text, for which a parser's own message would not name the cause. */
type Slip = readonly [pattern: RegExp, name: string];
const COMMENT: Slip = [/^[ \t]*\/[/*]|[,{[][ \t]*\/[/*] [^"\n]*$/m, 'a comment, which JSON does not take,'];
const NO_BREAK_SPACE: Slip = [/^ *([\w-]+:|-)?\u00a0/m, 'a no-break space, as text pasted from a page may,'];
const SLIPS: readonly Slip[] = [[/^```/m, "Markdown's ```"], NO_BREAK_SPACE];

const exactInteger = defineScalarTag<number | bigint>(intCoreTag.tagName, {
  ...intCoreTag,
  resolve: (source, ...rest) =>
    /^[-+]?\d{16,300}$/.test(source) && !Number.isSafeInteger(Number(source))
      ? BigInt(source)
      : intCoreTag.resolve(source, ...rest),
});
const SCHEMA = CORE_SCHEMA.withTags(mergeTag, exactInteger);

/** Reads JSON or YAML, and keeps the digits of large integers. */
export function parseDocument(written: string): JsonObject {
  const text = written.replace(/^\uFEFF+/, '');
  if (text.trim() === '') throw new DocumentError('is empty');
  if (/^\s*</.test(text)) throw new DocumentError('is a web page or XML. Use the JSON or YAML that the page shows');
  if (/^https?:\/\/\S+$/.test(text.trim())) throw new DocumentError("is a URL. Give it as 'openapi.url'");
  const value = /^\s*[{/]/.test(text) ? parseBraced(text) : parseYaml(text, 'YAML');
  if (!isJsonObject(value)) throw new DocumentError('is not a JSON or YAML object');
  // To YAML such a space is part of a name, and no indentation.
  if (Object.keys(value).some((name) => name.includes('\u00a0'))) requireNoSlip(text, [NO_BREAK_SPACE]);
  return value;
}

/** YAML also reads JSON that has trailing commas, and tells the line of a fault. */
function parseBraced(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    // YAML may read a comment as part of the next name.
    requireNoSlip(text, [COMMENT]);
    return parseYaml(text, 'JSON');
  }
}

function parseYaml(text: string, language: 'JSON' | 'YAML'): unknown {
  try {
    const value = load(text, { schema: SCHEMA, maxDepth: MAX_JSON_DEPTH });
    requireBounded(value);
    return value;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    requireNoSlip(text, SLIPS);
    const place = error.mark ? ` on line ${error.mark.line + 1}` : '';
    throw new DocumentError(`is not valid ${language}${place}: ${error.reason.slice(0, 100)}`);
  }
}

function requireNoSlip(text: string, slips: readonly Slip[]): void {
  for (const [pattern, slip] of slips) {
    const offset = text.search(pattern);
    if (offset !== -1) throw new DocumentError(`has ${slip} on line ${text.slice(0, offset).split('\n').length}`);
  }
}

/** Aliases let a short text stand for a huge value, or one that holds itself. */
function requireBounded(root: unknown): void {
  let values = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++values > MAX_YAML_VALUES) throw new DocumentError('is too large once its aliases (*name) are expanded');
    if (depth > MAX_JSON_DEPTH) throw new DocumentError('is nested too deeply, or an alias (*name) holds itself');
    if (typeof value === 'object' && value !== null) for (const item of Object.values(value)) visit(item, depth + 1);
  };
  visit(root, 0);
}
