import { hash } from 'node:crypto';
import type { CallFilter, CallRecord } from '@toolgate/contracts';
import { Decimal } from '@toolgate/exact-json';
import { outcomesOf } from './outcome-filter';

const FIELDS = [
  'source',
  'tool',
  'user',
  'key',
  'decision',
  'outcome',
  'run_id',
  'conversation',
  'approval_id',
  'approver',
  'approver_id',
] as const;

interface Terms {
  all: number[];
  any: number[][];
}

/** A call with more distinct values in its arguments has one term for them all, and a search reads the call itself. */
const MAX_INDEXED_VALUES = 64;

/**
 * Hashes a searchable value to 52 bits. With ten million values in the index, one search in 400 million meets a false
 * match. A lone surrogate is hashed as U+FFFD, which is also what a URL makes of it.
 */
function term(tenant: string, text: string): number {
  return parseInt(hash('sha256', `${tenant} ${text}`).slice(0, 13), 16);
}

/** The term of a call whose argument values are not in the index. */
export const unindexedTerm = (tenant: string): number => term(tenant, 'unindexed');

function fieldTerms(tenant: string, values: Partial<Record<(typeof FIELDS)[number], string | null>>): number[] {
  return FIELDS.flatMap((field) => {
    const value = values[field];
    return typeof value === 'string' ? term(tenant, `${field} ${value}`) : [];
  });
}

/** Whether `test` holds for some string, number or boolean in `value`, given as the text of its term. */
function someValue(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value === 'number' || value instanceof Decimal) return test(`number ${Number(value)}`);
  if (typeof value !== 'object') return test(`argument ${value as string}`);
  return Object.values(value ?? {}).some((inner) => someValue(inner, test));
}

/** `42.50` finds the number 42.5. A long integer is indexed by its digits, and must not find its rounded neighbour. */
function textsOf(argument: string): string[] {
  const bare = argument.trim() || argument;
  const isNumber = /^-?(0|[1-9]\d{0,15})(\.\d+)?([eE][+-]?\d+)?$/.test(bare);
  return [...new Set([`argument ${argument}`, `argument ${bare}`]), ...(isNumber ? [`number ${Number(bare)}`] : [])];
}

/** The values by which a call can be found, as numbers, so that one index serves every filter and any text. */
export function callTerms(tenant: string, call: CallRecord): number[] {
  const texts = new Set<string>();
  const tooMany = someValue(call.arguments, (text) => texts.add(text).size > MAX_INDEXED_VALUES);
  const values = tooMany ? [unindexedTerm(tenant)] : [...texts].map((text) => term(tenant, text));
  const voters = call.votes.flatMap(({ approver, approver_id }) => fieldTerms(tenant, { approver, approver_id }));
  const sharers = call.run_ids.flatMap((run_id) => (run_id === call.run_id ? [] : fieldTerms(tenant, { run_id })));
  return [...new Set([...fieldTerms(tenant, call), ...voters, ...sharers]), ...values];
}

/**
 * A call matches if it has all of `all`, and one of each list in `any`. One with `unindexedTerm` must also pass
 * `hasArgument`. No term says whether a call is running, since that changes with time.
 */
export function filterTerms(tenant: string, { argument, outcome, ...fields }: CallFilter): Terms {
  const any: number[][] = [];
  if (argument !== undefined) any.push([...textsOf(argument).map((text) => term(tenant, text)), unindexedTerm(tenant)]);
  if (outcome) any.push(outcomesOf(outcome).flatMap((each) => fieldTerms(tenant, { outcome: each })));
  return { all: fieldTerms(tenant, fields), any };
}

/** Whether the call has this argument value, by the same rules as the index. For calls whose values are not indexed. */
export function hasArgument(call: CallRecord, argument: string): boolean {
  const wanted = textsOf(argument).map(wellFormed);
  const lengths = wanted.map(({ length }) => length);
  return someValue(call.arguments, (text) => lengths.includes(text.length) && wanted.includes(wellFormed(text)));
}

const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, '\uFFFD');
