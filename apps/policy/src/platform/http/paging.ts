import { invalidField, type Page, type PageQuery } from '@toolgate/contracts';

/** The position that `toPage` put in the cursor, or undefined on the first page. */
export function cursorPosition({ cursor }: PageQuery, shape: RegExp = /^[\w-]+$/): string | undefined {
  if (cursor === undefined) return undefined;
  const position = Buffer.from(cursor, 'base64url').toString();
  if (!shape.test(position)) throw invalidField('cursor', "must be a 'next_cursor' from this list");
  return position;
}

/** `rows`: up to `limit + 1` of them, the extra one showing that another page follows. */
export function toPage<Row, Item>(
  rows: Row[],
  { limit }: PageQuery,
  position: (row: Row) => string,
  view: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    data: rows.slice(0, limit).map(view),
    next_cursor: last === undefined ? null : Buffer.from(position(last)).toString('base64url'),
  };
}
