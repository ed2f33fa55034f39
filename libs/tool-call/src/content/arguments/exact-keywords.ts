import { canonicalJson, compareNumbers, Decimal, type Json, type JsonNumber } from '@toolgate/exact-json';
import type { AnySchemaObject, FuncKeywordDefinition } from 'ajv';
import { exact } from './rounded';

const MAX_LISTED_LENGTH = 300;

interface Check {
  readonly passes: (data: never) => boolean;
  readonly message: string;
}

function keyword(
  name: string,
  types: Pick<FuncKeywordDefinition, 'type' | 'schemaType'>,
  build: (value: never, schema: AnySchemaObject) => Check,
): FuncKeywordDefinition & { keyword: string } {
  const check = (value: Json, schema: AnySchemaObject): Check => build(exact(value, schema, name) as never, schema);
  return {
    ...types,
    keyword: name,
    errors: false,
    error: { message: ({ schema, parentSchema }) => check(schema as Json, parentSchema ?? {}).message },
    compile(value: Json, schema) {
      const { passes } = check(value, schema);
      return (data: Json, at) => passes(exact(data, at?.parentData, at?.parentDataProperty) as never);
    },
  };
}

function among(values: Json[]): Check {
  const allowed = new Set(values.map(canonicalJson));
  let length = 0;
  const listed = [...allowed].filter((text) => (length += text.length + 2) < MAX_LISTED_LENGTH);
  if (listed.length < allowed.size) listed.push('…');
  return {
    passes: (data: Json) => allowed.has(canonicalJson(data)),
    message: `must be ${allowed.size === 1 ? '' : 'one of '}${listed.join(', ')}`,
  };
}

const ORDERS = {
  '>': (order: number) => order > 0,
  '>=': (order: number) => order >= 0,
  '<': (order: number) => order < 0,
  '<=': (order: number) => order <= 0,
};

/** In draft 4, `exclusiveMinimum` and `exclusiveMaximum` are booleans that sharpen the bound beside them. */
function bounds(name: string, exclusiveName: string, strict: '<' | '>'): ReturnType<typeof keyword>[] {
  const bound = (order: keyof typeof ORDERS, limit: JsonNumber | boolean): Check => ({
    passes: (data: JsonNumber) => typeof limit === 'boolean' || ORDERS[order](compareNumbers(data, limit)),
    message: `must be ${order} ${String(limit)}`,
  });
  return [
    keyword(name, { type: 'number', schemaType: 'number' }, (limit: JsonNumber, schema) =>
      bound(schema[exclusiveName] === true ? strict : `${strict}=`, limit),
    ),
    keyword(exclusiveName, { type: 'number', schemaType: ['number', 'boolean'] }, (limit: JsonNumber | boolean) =>
      bound(strict, limit),
    ),
  ];
}

function isInteger(number: JsonNumber): number is number | bigint {
  return !(number instanceof Decimal) && Number.isInteger(Number(number));
}

function isMultiple(data: JsonNumber, unit: JsonNumber): boolean {
  if (isInteger(data) && isInteger(unit)) return BigInt(data) % BigInt(unit) === 0n;
  // 19.99 / 0.01 is not quite whole in binary.
  const quotient = Number(data) / Number(unit);
  return Math.abs(quotient - Math.round(quotient)) <= Math.abs(quotient) * 4 * Number.EPSILON;
}

/** Keywords that replace Ajv's own. These see every digit, take linear time, and treat `constructor` as a plain key. */
export const EXACT_KEYWORDS = [
  keyword('enum', { schemaType: 'array' }, among),
  keyword('const', {}, (value: Json) => among([value])),
  keyword('uniqueItems', { type: 'array', schemaType: 'boolean' }, (unique: boolean) => ({
    passes: (items: Json[]) => !unique || new Set(items.map(canonicalJson)).size === items.length,
    message: 'must not repeat an item',
  })),
  keyword('multipleOf', { type: 'number', schemaType: 'number' }, (unit: JsonNumber) => ({
    passes: (data: JsonNumber) => isMultiple(data, unit),
    message: `must be a multiple of ${String(unit)}`,
  })),
  ...bounds('minimum', 'exclusiveMinimum', '>'),
  ...bounds('maximum', 'exclusiveMaximum', '<'),
];
