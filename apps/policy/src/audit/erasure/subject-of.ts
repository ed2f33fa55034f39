import { isAboutUser, type AuditEvent, type StoredEvent } from '@toolgate/audit-chain';
import { isJsonObject, tryParseJson } from '@toolgate/exact-json';

/** Whom and which call an event's payload is about, as far as the event says. */
export interface Subject {
  user: string | undefined;
  callId: string | undefined;
  /** In milliseconds since 1970. */
  time: number;
}

export function subjectOf(event: AuditEvent | StoredEvent): Subject {
  const found = fieldsOf(event);
  const fields = isJsonObject(found) ? found : {};
  const text = (name: string): string | undefined => (typeof fields[name] === 'string' ? fields[name] : undefined);
  // A member's own connection has the member's name as its `user`.
  const user = text('member_id') === undefined ? text('user') : undefined;
  return { user, callId: text('call_id'), time: Date.parse(text('time') ?? '') || Date.parse(event.time) };
}

function fieldsOf(event: AuditEvent | StoredEvent): unknown {
  if (event.type === 'quarantine') return tryParseJson(event.received ?? 'null');
  if (event.type === 'change') return isAboutUser(event) ? (event.before ?? event.after) : null;
  return event;
}
