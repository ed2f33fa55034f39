import { isJsonObject, type Json } from '@toolgate/exact-json';

/** A copy in which each text, number, boolean and null is replaced. */
export function mapValues(value: Json, replace: (value: Json, field: string) => Json, field = ''): Json {
  if (Array.isArray(value)) return value.map((item, index) => mapValues(item, replace, `${field}[${index}]`));
  if (!isJsonObject(value)) return replace(value, field);
  return Object.fromEntries(
    Object.entries(value).map(([name, item = null]) => [
      name,
      mapValues(item, replace, field ? `${field}.${name}` : name),
    ]),
  );
}
