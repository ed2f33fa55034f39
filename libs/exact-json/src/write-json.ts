import { Decimal } from './decimal';

export interface JsonStyle {
  readonly keysOf: (object: object) => string[];
  readonly writeDecimal: (decimal: Decimal) => string;
}

export function writeJson(value: unknown, style: JsonStyle): string {
  let text = '';
  emitJson(value, style, (piece) => (text += piece));
  return text;
}

/** Gives the text in pieces, none of which ends inside a string. */
export function emitJson(value: unknown, style: JsonStyle, emit: (piece: string) => void): void {
  if (typeof value === 'bigint') return emit(value.toString());
  if (typeof value !== 'object' || value === null || value instanceof Date) return emit(JSON.stringify(value ?? null));
  if (value instanceof Decimal) return emit(style.writeDecimal(value));
  if (Array.isArray(value)) {
    emit('[');
    value.forEach((item, index) => {
      if (index > 0) emit(',');
      emitJson(item, style, emit);
    });
    return emit(']');
  }
  let comma = '';
  emit('{');
  for (const key of style.keysOf(value)) {
    const member = (value as Record<string, unknown>)[key];
    if (member === undefined) continue;
    emit(`${comma}${JSON.stringify(key)}:`);
    emitJson(member, style, emit);
    comma = ',';
  }
  emit('}');
}
