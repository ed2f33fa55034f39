import type { StoredEvent } from '@toolgate/audit-chain';
import { maskUrl, type MaskChoices } from '@toolgate/contracts';
import { isJsonObject, type Json } from '@toolgate/exact-json';

const URL_FIELDS = new Map([
  ['source', 'url'],
  ['webhook', 'url'],
  ['provider', 'base_url'],
]);

/**
 * An event for reading, not for verifying. A chain cannot be rewritten, and its older change events may hold a secret
 * in a URL's path.
 */
export function maskLoggedUrls(event: StoredEvent): StoredEvent {
  if (event.type !== 'change') return event;
  const field = URL_FIELDS.get(event.kind);
  return field
    ? { ...event, before: masked(event.before ?? null, field), after: masked(event.after ?? null, field) }
    : event;
}

function masked(view: Json, field: string): Json {
  if (!isJsonObject(view)) return view;
  const url = view[field];
  return typeof url === 'string' ? { ...view, [field]: maskUrl(url, view.mask as MaskChoices | undefined) } : view;
}
