import { compileRegex, patternSize } from '@toolgate/decision';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { RE2JS } from 're2js';
import { EXACT_KEYWORDS } from './exact-keywords';
import { FORMATS } from './formats';
import { rounded, weightOf } from './rounded';

const OPTIONS: Options = {
  strict: false,
  logger: false,
  meta: false,
  validateSchema: false,
  ownProperties: true,
  inlineRefs: false,
  formats: FORMATS,
};

/** The `patternSize` of one schema's patterns together. Those past it are skipped like any that RE2 cannot run. */
const MAX_PATTERNS_SIZE = 50_000;

/** What ECMAScript means by `\s`. RE2 means only ASCII. */
const SPACES = String.raw`\s\v\p{Z}\x{FEFF}`;

function toRe2(pattern: string): string {
  let inClass = false;
  return RE2JS.translateRegExp(pattern).replace(/\\.|[[\]]/gs, (token) => {
    if (token.length === 1) inClass = token === '[';
    return token !== '\\s' ? token : inClass ? SPACES : `[${SPACES}]`;
  });
}

/** One compiled schema, with an Ajv of its own so that no `$id` is shared. It loads no `$ref` from outside. */
export class Validator {
  /** Bounds the work for each character of a value. References make it unbounded. */
  weight: number;
  private readonly validate: ValidateFunction;
  /** The answer of a pattern that RE2 cannot run, such as one with look-ahead. */
  private guess = true;
  private guessed = false;
  private readonly patterns = new Map<string, RE2JS | null>();
  private patternsSize = 0;

  /** Throws if the schema will not compile. */
  constructor(schema: JsonObject, allErrors: boolean) {
    const root = rounded({ ...schema, $schema: undefined, $async: undefined }) as JsonObject;
    this.weight = /"\$(ref|dynamicRef|recursiveRef)":/.test(JSON.stringify(root)) ? Infinity : weightOf(root);
    const regExp = Object.assign((pattern: string) => this.compilePattern(pattern), { code: 're2js' });

    const compile = (Dialect: new (options: Options) => Ajv): ValidateFunction => {
      const ajv = new Dialect({ ...OPTIONS, allErrors, code: { regExp, optimize: false } }).removeKeyword('id');
      for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword(definition);
      return ajv.compile(root);
    };
    const dialect = typeof schema.$schema === 'string' ? schema.$schema : '';
    try {
      this.validate = compile(/draft-0\d/.test(dialect) ? Ajv : dialect.includes('2019-09') ? Ajv2019 : Ajv2020);
    } catch (error) {
      // Many schemas that name no dialect were written for draft 7, where `items` may be a list.
      if (dialect) throw error;
      this.validate = compile(Ajv);
    }
  }

  /** Empty when the value fits, and also when only a pattern that cannot be run could tell. */
  errorsIn(value: Json | undefined): ErrorObject[] {
    this.guessed = false;
    const errors = this.errorsGuessing(true, value);
    if (errors.length === 0 || !this.guessed) return errors;
    const ambiguous = errors.some(({ keyword }) => keyword === 'oneOf');
    return ambiguous || this.errorsGuessing(false, value).length === 0 ? [] : errors;
  }

  private errorsGuessing(guess: boolean, value: Json | undefined): ErrorObject[] {
    this.guess = guess;
    const errors = this.validate(value) ? [] : (this.validate.errors ?? []);
    this.validate.errors = null;
    return errors;
  }

  /** Ajv tells patterns apart by `toString`. */
  private compilePattern(pattern: string): { test(text: string): boolean; toString(): string } {
    const toString = (): string => pattern;
    if (!this.patterns.has(pattern)) this.patterns.set(pattern, this.toRegex(pattern));
    const regex = this.patterns.get(pattern);
    if (regex) {
      this.weight += regex.programSize();
      return { test: (text) => regex.test(text), toString };
    }
    const test = (): boolean => {
      this.guessed = true;
      return this.guess;
    };
    return { test, toString };
  }

  private toRegex(pattern: string): RE2JS | null {
    try {
      const translated = toRe2(pattern);
      const total = this.patternsSize + patternSize(translated);
      if (total > MAX_PATTERNS_SIZE) return null;
      this.patternsSize = total;
      return compileRegex(translated);
    } catch {
      return null;
    }
  }
}
