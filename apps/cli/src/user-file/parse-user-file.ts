import { isUtf8 } from 'node:buffer';
import type { Json } from '@toolgate/exact-json';
import { parse as parseJsonc, printParseErrorCode, stripComments, type ParseError } from 'jsonc-parser';
import { LineCounter, parseDocument, type ErrorCode } from 'yaml';
import { FileError } from './file-error';
import { parseToml } from './parse-toml';
import { toValue, type Place, type Refuse } from './to-value';

/** A YAML, JSON or TOML file that a person wrote. Fields are named as the admin API names them: `rules[0].when`. */
export interface UserFile {
  path: string;
  value: Json;
  /** The line of a field, or of the nearest one around it that the file has. */
  lineOf(field: string): number | undefined;
  /** A number or boolean as it was typed, such as `007`. */
  typed(field: string): string | undefined;
}

const NOT_UTF8 = "is not UTF-8 text. Save it as UTF-8 (Windows PowerShell's > writes UTF-16)";
const QUOTE_IT = 'put the value in quotes';
const INDENTATION = `check the indentation; if a value holds ': ', ${QUOTE_IT}`;

/** Replaces the parser's own messages, which may quote the file and so reveal secrets. */
const YAML_PROBLEMS: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: `a value that starts with * or & is YAML syntax; ${QUOTE_IT}`,
  BAD_DQ_ESCAPE: 'between double quotes a backslash starts an escape; use single quotes',
  BAD_INDENT: 'the indentation does not line up, or a bracket is not closed',
  BAD_SCALAR_START: `a value cannot start with this character; ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: INDENTATION,
  MISSING_CHAR: 'a quote, bracket, comma, colon or space is missing',
  MULTILINE_IMPLICIT_KEY: `a colon and a space must follow each name; or ${INDENTATION}`,
  MULTIPLE_DOCS: 'a second document starts here (---); a file holds one',
  RESOURCE_EXHAUSTION: 'is nested too deeply',
  TAB_AS_INDENT: 'is indented with a tab; YAML takes only spaces',
  TAG_RESOLVE_FAILED: `a value that starts with ! is YAML syntax; ${QUOTE_IT}`,
};

export interface FileOptions {
  /** Whether it may be TOML, by its name or by a table's heading. */
  toml?: boolean;
}

export function parseUserFile(path: string, bytes: Uint8Array, { toml }: FileOptions = {}): UserFile {
  if (!isUtf8(bytes) || bytes.includes(0)) throw new FileError(path, [{ message: NOT_UTF8 }]);
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
  const lines = new LineCounter();
  for (const { index } of text.matchAll(/(?<![^\n])/g)) lines.addNewLine(index);
  const lineAt = (offset: number | undefined): number | undefined =>
    offset === undefined ? undefined : lines.linePos(offset).line;
  const refuse: Refuse = (message, offset, field) => new FileError(path, [{ line: lineAt(offset), field, message }]);

  const isJson = /\.jsonc?$/i.test(path) || (!/\.ya?ml$/i.test(path) && /^\s*[{/]/.test(text));
  const pasted = text.search(/^ *([\w-]+:)?\u00a0/m);
  if (pasted !== -1) throw refuse('has a no-break space, as text pasted from a page may; type a plain one', pasted);

  if (toml && (/\.toml$/i.test(path) || (!isJson && !/\.ya?ml$/i.test(path) && /^[ \t]*\[[\w"']/m.test(text)))) {
    const { value, lines } = parseToml(path, text);
    return { path, value, lineOf: nearestLine((field) => lines.get(field)), typed: () => undefined };
  }

  const options = { schema: 'core', stringKeys: true, uniqueKeys: false, prettyErrors: false };
  const document = parseDocument(isJson ? jsonAsYaml(text, refuse) : text, options);
  const error = document.errors.find(({ code }) => code === 'TAB_AS_INDENT') ?? document.errors[0];
  if (error)
    throw refuse(YAML_PROBLEMS[error.code] ?? `is not valid YAML here; if it is text, ${QUOTE_IT}`, error.pos[0]);

  const places = new Map<string, Place>();
  const lineOf = nearestLine((field) => lineAt(places.get(field)?.offset));
  return { path, value: toValue(document, places, refuse), lineOf, typed: (field) => places.get(field)?.typed };
}

function nearestLine(ownLine: UserFile['lineOf']): UserFile['lineOf'] {
  return function lineOf(field): number | undefined {
    if (field === '') return undefined;
    return ownLine(field) ?? lineOf(field.slice(0, Math.max(0, field.lastIndexOf('.'), field.lastIndexOf('['))));
  };
}

/** Valid JSON, trailing commas and all, is YAML once its comments and tabs are blanks. */
function jsonAsYaml(text: string, refuse: Refuse): string {
  const errors: ParseError[] = [];
  try {
    parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw refuse('is nested too deeply');
  }
  const [first] = errors;
  if (!first) return stripComments(text, ' ').replaceAll('\t', ' ');
  const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  const hint = words === 'Invalid Symbol' ? '; text takes straight double quotes, and a comment starts with //' : '';
  throw refuse(`is not valid JSON here (${words.toLowerCase()})${hint}`, first.offset);
}
