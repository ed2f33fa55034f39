import { createContext, use, useState } from 'react';
import { ApiError } from '../api/request';

type Tree = Record<string, unknown>;

/** What a form holds: the body of its request, as it stands. */
export interface Draft {
  value: object;
  update: (change: (value: object) => object) => void;
  /** Why the last request was refused. */
  error: Error | null;
  /** What it started from, or what is stored. */
  base?: object;
  /** Changes when `value` is replaced from outside, so that fields drop what they remember. */
  generation?: number;
}

export const DraftContext = createContext<Draft | null>(null);

/** The props that every field takes. */
export interface Named {
  name: string;
  label: string;
  description?: string;
}

export interface Field<T> {
  value: T | null | undefined;
  /** The value before any edit. */
  base: T | null | undefined;
  set: (value: T | null | undefined) => void;
  error: string | undefined;
}

/** One field of the enclosing form, by the name that the API gives it in errors, such as `rules[0].when`. */
export function useField<T>(name: string): Field<T> {
  const { value, base, update, error } = use(DraftContext) as Draft;
  const path = name.split(/[.[\]]+/).filter(Boolean);
  return {
    value: valueAt(value, path) as T,
    base: valueAt(base, path) as T,
    set: (next) => update((current) => withValue(current, path, next) as object),
    error: error instanceof ApiError ? problemOf(name, error, valueAt(value, path)) : undefined,
  };
}

/** An error about a part of the field names that part as it was typed. */
function problemOf(name: string, { param, problem }: ApiError, value: unknown): string | undefined {
  if (param === name) return problem.replace(/^./, (first) => first.toUpperCase());
  if (param?.startsWith(`${name}.`)) return `“${param.slice(name.length + 1)}”: ${problem}`;
  if (!param?.startsWith(`${name}[`)) return undefined;
  const index = Number.parseInt(param.slice(name.length + 1));
  const entry = valueAt(value, [String(index)]);
  return `${typeof entry === 'string' ? `“${entry}”` : `Row ${index + 1}`}: ${problem}`;
}

const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce((parent, step) => (parent as Tree | null)?.[step], root);

function withValue(parent: unknown, [step, ...rest]: string[], value: unknown): unknown {
  if (step === undefined) return value;
  const child = withValue((parent as Tree | null)?.[step], rest, value);
  return Array.isArray(parent) ? parent.with(Number(step), child) : { ...(parent as Tree), [step]: child };
}

/** The last value that was not null, so that a switch which is turned off and on again brings back what it hid. */
export function useLastGiven<T>(value: T | null | undefined): T | undefined {
  const [last, setLast] = useState(value ?? undefined);
  if (value !== null && value !== undefined && value !== last) setLast(value);
  return value ?? last;
}
