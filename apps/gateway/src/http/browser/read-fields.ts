import { invalidField } from '@toolgate/contracts';
import type { HttpExchange } from '../http-exchange';

export type Fields = Record<string, string>;

/** The form of a POST, or else the query. As in OAuth, an empty field counts as absent, and none may come twice. */
export function readFields(exchange: HttpExchange): Fields {
  const { method, url } = exchange.reply.request;
  const encoded = method === 'POST' ? exchange.readText() : (/\?(.*)/s.exec(url)?.[1] ?? '');
  const fields = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(encoded)) {
    if (fields.has(name)) throw invalidField(name.slice(0, 64), 'it is given twice');
    if (value !== '') fields.set(name, value);
  }
  return Object.fromEntries(fields);
}
