import { stringifyJson } from '@toolgate/exact-json';
import { printable } from './printable';

const MAX_CELL = 60;

export type Columns<Row> = Record<string, (row: Row) => unknown>;

/** Long cells are cut, and end in an ellipsis. */
export function table<Row>(rows: readonly Row[], columns: Columns<Row>): string[] {
  const cells = rows.map((row) => Object.values(columns).map((read) => cut(shown(read(row)))));
  return aligned([Object.keys(columns), ...cells]);
}

/** A line for each field that has a value, in full. */
export function fieldList(record: object): string[] {
  const fields = Object.entries(record).filter(([, value]) => value !== null && value !== undefined);
  return aligned(fields.map(([name, value]) => [name, shown(value)]));
}

function shown(value: unknown): string {
  return printable(typeof value === 'string' ? value : value === null ? '-' : stringifyJson(value));
}

function cut(text: string): string {
  return text.length > MAX_CELL ? `${text.slice(0, MAX_CELL - 1).replace(/\p{Cs}$/u, '')}…` : text;
}

function aligned(rows: readonly string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, cell.length)));
  return rows.map((row) => row.map((cell, at) => cell.padEnd(at < row.length - 1 ? (widths[at] ?? 0) : 0)).join('  '));
}
