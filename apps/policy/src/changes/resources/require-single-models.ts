import { invalidField } from '@toolgate/contracts';

const SEPARATOR = /[,;\uff0c\u3001\t\r\n]/;

/** Throws a 400 for an entry of `models` that is itself a list, and so would match nothing. A stored one may stay. */
export function requireSingleModels(
  models: readonly string[] | null,
  stored: readonly string[] | null | undefined,
): void {
  const known = new Set(stored);
  const index = models?.findIndex((name) => SEPARATOR.test(name) && !known.has(name)) ?? -1;
  if (index === -1) return;
  throw invalidField(
    `models[${index}]`,
    'is read as one name. Give each model as an entry of its own, and write * for a comma that is part of a name',
  );
}
