import { stringify } from 'csv-stringify/sync';

/** What a CSV file cannot carry. */
const UNWRITABLE = /[\0\p{Surrogate}]/u;

/** Spreadsheets may trim white space before they look for a formula. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;

/** The byte order mark makes spreadsheets read UTF-8. */
export function csvHeader(columns: readonly string[]): string {
  return `\uFEFF${columns.join()}\r\n`;
}

/** A cell that a spreadsheet would evaluate gets a leading apostrophe. */
export function csvLines(rows: object[], columns: string[]): string {
  return stringify(rows, {
    columns,
    record_delimiter: 'windows',
    quoted_string: true,
    cast: { boolean: String, string: textCell },
  });
}

function textCell(text: string): string {
  if (UNWRITABLE.test(text)) return JSON.stringify(text);
  return FORMULA.test(text) ? `'${text}` : text;
}
