import { isShortSecret, REDACTED, type ArgumentRedaction } from '@toolgate/contracts';
import { cachingCompiler } from '@toolgate/decision';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import type { RE2JS } from 're2js';
import { hidePaths } from './argument-paths';
import { withinTime } from './arguments';
import { cleanText, mask, spansIn, type Sought } from './results';

const LIMIT_MS = 1000;
/** A long value is sought in overlapping pieces of this length, since a quote of it may be cut short. */
const PIECE = 24;
/** A shorter value is in other arguments by chance. */
const MIN_REPEATED = 4;

let compile = cachingCompiler();

/** Runs a job that masks. Undefined if it did not finish, and nothing of its input may then be kept. */
export function redacting<T>(job: () => T): T | undefined {
  try {
    return withinTime(LIMIT_MS, job, () => (compile = cachingCompiler()));
  } catch {
    return undefined;
  }
}

/** Masks what a source's `redact_arguments` names, and then any quote of it. Use it only inside `redacting`. */
export class Redactor {
  private readonly patterns: RE2JS[];
  /** Those that are written for a key with its value, as `"pin":"\d+"` is. */
  private readonly memberPatterns: RE2JS[];
  private readonly hidden = new Set<string>();

  constructor(private readonly redaction: ArgumentRedaction) {
    this.patterns = redaction.patterns.map(compile);
    this.memberPatterns = redaction.patterns.filter((pattern) => /".*:/.test(pattern)).map(compile);
  }

  /** Gives `args` itself if nothing in it is masked. */
  arguments(args: JsonObject): JsonObject {
    const rest = hidePaths(args, this.redaction.paths, (value) => this.remember(value));
    const onlyPatterns = { forms: [], words: [], patterns: this.patterns };
    for (const text of textsIn(rest, true)) {
      for (const [from, to] of spansIn(text, onlyPatterns)) this.hidden.add(text.slice(from, to));
    }
    return this.json(rest, this.sought(MIN_REPEATED)) as JsonObject;
  }

  /** The text up to `end`, without the patterns' matches or the values that were masked so far. */
  text(text: string, end = text.length): string {
    return mask(text, this.sought(1), end);
  }

  private remember(value: Json): void {
    for (const text of textsIn(value, false)) this.hidden.add(text);
  }

  private sought(minLength: number): Sought {
    const spellings = [...this.hidden].flatMap((text) => [text, cleanText(text).trim(), text.replaceAll(' ', '+')]);
    const texts = [...new Set(spellings)].filter(({ length }) => length >= minLength);
    const forms = [...new Set(texts.filter((text) => !isShortSecret(text)).flatMap(piecesOf))];
    return { forms, words: texts.filter(isShortSecret), patterns: this.patterns };
  }

  private json(value: Json, sought: Sought): Json {
    if (value === null || typeof value === 'boolean' || value === REDACTED) return value;
    if (isJsonObject(value)) return this.object(value, sought);
    if (Array.isArray(value)) {
      const items = value.map((item) => this.json(item, sought));
      return items.some((item, at) => item !== value[at]) ? items : value;
    }
    const text = String(value);
    const masked = mask(text, sought, text.length);
    return masked === text ? value : masked;
  }

  private object(value: JsonObject, sought: Sought): JsonObject {
    const members = new Map<string, Json>();
    for (const [key, member = null] of Object.entries(value)) {
      let name = mask(key, { ...sought, words: [] }, key.length);
      while (members.has(name)) name += ` (${members.size + 1})`;
      const kept = this.json(member, sought);
      const isNamed =
        !isJsonObject(kept) &&
        !Array.isArray(kept) &&
        this.memberPatterns.some((pattern) => pattern.test(stringifyJson({ [key]: kept })));
      if (isNamed) this.remember(member);
      members.set(name, isNamed ? REDACTED : kept);
    }
    return [...members].some(([key, member]) => member !== value[key]) ? Object.fromEntries(members) : value;
  }
}

/** Each string and number inside a value. */
function* textsIn(value: Json | undefined, withKeys: boolean): Generator<string> {
  if (Array.isArray(value) || isJsonObject(value)) {
    if (withKeys && !Array.isArray(value)) yield* Object.keys(value);
    for (const member of Object.values(value)) yield* textsIn(member, withKeys);
  } else if (value !== undefined && value !== null && typeof value !== 'boolean' && value !== REDACTED) {
    yield String(value);
  }
}

function piecesOf(text: string): string[] {
  const pieces = [text.slice(-PIECE)];
  for (let at = 0; at + PIECE < text.length; at += PIECE / 2) pieces.push(text.slice(at, at + PIECE));
  return pieces;
}
