import { hash } from 'node:crypto';
import type { CallFilter, CallRecord } from '@toolgate/contracts';

const FIELDS = ['source', 'tool', 'user', 'key', 'decision', 'outcome', 'run_id', 'conversation', 'approver'] as const;

/**
 * 52 bits: with ten million values in the index, one search in 400 million meets a false match.
 * A lone surrogate is hashed as U+FFFD, which is also what a URL makes of it.
 */
function term(tenant: string, field: string, value: string): number {
  return parseInt(hash('sha256', `${tenant} ${field} ${value}`).slice(0, 13), 16);
}

function fieldTerms(tenant: string, values: CallRecord | CallFilter): number[] {
  return FIELDS.flatMap((field) => {
    const value = values[field];
    return typeof value === 'string' ? term(tenant, field, value) : [];
  });
}

/** The values by which a call can be found, as numbers, so that one index serves every filter and any text. */
export function callTerms(tenant: string, call: CallRecord): number[] {
  const terms = new Set(fieldTerms(tenant, call));
  const visit = (value: unknown): void => {
    if (typeof value === 'object') Object.values(value ?? {}).forEach(visit);
    else terms.add(term(tenant, typeof value === 'number' ? 'number' : 'argument', `${value as string}`));
  };
  visit(call.arguments);
  return [...terms];
}

/** A call matches if it has all of `all`, and one of `any` unless that is empty. */
export function filterTerms(tenant: string, filter: CallFilter): { all: number[]; any: number[] } {
  const { argument } = filter;
  const any = argument === undefined ? [] : [term(tenant, 'argument', argument)];
  // `42.50` finds the number 42.5. A long integer is indexed by its digits, and must not find its rounded neighbour.
  if (argument !== undefined && /^-?(0|[1-9]\d{0,15})(\.\d+)?([eE][+-]?\d+)?$/.test(argument)) {
    any.push(term(tenant, 'number', String(Number(argument))));
  }
  return { all: fieldTerms(tenant, filter), any };
}
