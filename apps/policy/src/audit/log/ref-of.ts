import { hash } from 'node:crypto';

/** A key of fixed size, in a form that Postgres reads as a UUID, for an id of any length and any characters. */
export function refOf(tenant: string, id: string): string {
  return hash('sha256', JSON.stringify([tenant, id])).slice(0, 32);
}
