const FORMATS: Record<string, string> = {
  date: '2030-01-31',
  'date-time': '2030-01-31T10:00:00Z',
  time: '10:00:00Z',
  duration: 'P1D',
  email: 'ada@example.com',
  hostname: 'example.com',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  uri: 'https://example.com/a',
  url: 'https://example.com/a',
  uuid: '3f8b6c1e-7a52-4c0d-9b1e-2d4f6a8c0e13',
  byte: 'YWJj',
  json: '{}',
  'json-pointer': '/a',
  'relative-json-pointer': '0/a',
  iri: 'https://example.com/a',
};
/** Tried in turn where a string must match a pattern. */
const GUESSES = ['123', 'a.json', 'a'.repeat(32), `/images/${'a'.repeat(24)}`, '/versions/1/categories/guides/a'];
const MAX_DEPTH = 4;

/** Arguments that fit a tool's input schema: the required ones, none of them empty, or all. */
export function sampleArguments(root: any, all: boolean): unknown {
  function flattened(schema: any, depth = 0): any {
    if (typeof schema !== 'object' || depth > 12) return {};
    const { $ref, allOf = [], anyOf = [], oneOf = [], ...own } = schema;
    const parts = [$ref && root.$defs[$ref.split('/').at(-1)], ...allOf, anyOf[0], oneOf[0]].filter(Boolean);
    return [...parts.map((part) => flattened(part, depth + 1)), own].reduce((a, b) => ({
      ...a,
      ...b,
      properties: (a.properties || b.properties) && { ...a.properties, ...b.properties },
      required: [...(a.required ?? []), ...(b.required ?? [])],
    }));
  }

  function sample(given: any, depth: number): unknown {
    const schema = flattened(given);
    if ('const' in schema) return schema.const;
    if (schema.enum) return schema.enum.find((value: unknown) => value !== '' && value !== null) ?? schema.enum[0];
    switch ([schema.type].flat()[0] ?? (schema.properties ? 'object' : schema.items ? 'array' : 'string')) {
      case 'object': {
        const optional = Object.keys(schema.properties ?? {}).slice(
          0,
          all && depth < MAX_DEPTH ? Infinity : +(depth === 1),
        );
        const names = depth > 2 * MAX_DEPTH ? [] : [...(schema.required ?? []), ...optional];
        return Object.fromEntries(names.map((name) => [name, sample(schema.properties?.[name], depth + 1)]));
      }
      case 'array': {
        const length = schema.minItems ?? (depth > MAX_DEPTH ? 0 : schema.uniqueItems || schema.maxItems === 1 ? 1 : 2);
        return Array.from({ length }, () => sample(schema.items, depth + 1));
      }
      case 'integer':
      case 'number': {
        const least = schema.minimum ?? (schema.exclusiveMinimum ?? 0) + 1;
        const step = schema.multipleOf ?? 1;
        return Math.min(Math.ceil(least / step) * step, schema.maximum ?? (schema.exclusiveMaximum ?? Infinity) - 1);
      }
      case 'boolean':
        return true;
      case 'null':
        return null;
      default: {
        const text = 'abc'.padEnd(schema.minLength ?? 0, 'd').slice(0, schema.maxLength);
        const fits = (value: unknown) => typeof value === 'string' && new RegExp(schema.pattern ?? '').test(value);
        return [FORMATS[schema.format], text, ...(schema.examples ?? []), ...GUESSES].find(fits) ?? text;
      }
    }
  }
  return sample(root, 0);
}
