import { createContext, use } from 'react';
import { ApiError } from '../api/request';

type Tree = Record<string, unknown>;

/** What a form holds: the body of its request, as it stands. */
export interface Draft {
  value: object;
  update: (change: (value: object) => object) => void;
  /** Why the last request was refused. */
  error: Error | null;
}

export const DraftContext = createContext<Draft | null>(null);

export interface Field<T> {
  value: T | null | undefined;
  set: (value: T | null | undefined) => void;
  error: string | undefined;
}

/** One field of the enclosing form, by the name that the API gives it in errors, such as `rules[0].when`. */
export function useField<T>(name: string): Field<T> {
  const { value, update, error } = use(DraftContext) as Draft;
  const path = name.split(/[.[\]]+/).filter(Boolean);
  return {
    value: path.reduce<unknown>((parent, step) => (parent as Tree | null)?.[step], value) as T,
    set: (next) => update((current) => withValue(current, path, next) as object),
    error: error instanceof ApiError ? problemOf(name, error) : undefined,
  };
}

function problemOf(name: string, { param, message }: ApiError): string | undefined {
  if (param === name) return message.replace(`Invalid '${name}': `, '').replace(/^./, (first) => first.toUpperCase());
  return param?.startsWith(`${name}.`) || param?.startsWith(`${name}[`) ? message : undefined;
}

function withValue(parent: unknown, [step, ...rest]: string[], value: unknown): unknown {
  if (step === undefined) return value;
  const child = withValue((parent as Tree | null)?.[step], rest, value);
  return Array.isArray(parent) ? parent.with(Number(step), child) : { ...(parent as Tree), [step]: child };
}
