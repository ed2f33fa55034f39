import { Decimal } from './decimal';

export interface JsonStyle {
  readonly keysOf: (object: object) => string[];
  readonly writeDecimal: (decimal: Decimal) => string;
}

export function writeJson(value: unknown, style: JsonStyle): string {
  if (typeof value === 'bigint') return value.toString();
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  if (value instanceof Decimal) return style.writeDecimal(value);
  if (Array.isArray(value)) return `[${value.map((item) => writeJson(item, style)).join(',')}]`;
  let members = '';
  for (const key of style.keysOf(value)) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) members += `${members && ','}${JSON.stringify(key)}:${writeJson(member, style)}`;
  }
  return `{${members}}`;
}
