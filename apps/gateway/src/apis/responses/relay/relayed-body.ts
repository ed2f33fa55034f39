import type { JsonObject } from '@toolgate/exact-json';
import { asInput } from '@toolgate/providers';
import type { OpenedRequest } from '../opened-request';

/**
 * The body with `changes`, and with nothing that points at what a provider has stored: all users of its key would
 * share that. Undefined if the app's own bytes will do.
 */
export function relayedBody(
  { body, envelope, conversation }: OpenedRequest,
  changes?: JsonObject,
): JsonObject | undefined {
  const items = [...conversation.earlier, ...conversation.input];
  const kept = items.filter((item) => !isPointer(item));
  const asWritten = kept.length === envelope.input.length && kept.every((item, at) => item === envelope.input[at]);
  if (asWritten && !envelope.previous_response_id) return changes && { ...body, ...changes };
  // With its id, an item would make OpenAI ask for the reasoning that was left out.
  const whole = kept.length < items.length ? kept.map(asInput) : kept;
  return { ...body, ...changes, previous_response_id: undefined, input: whole };
}

/** A provider looks up the reasoning item that brings no content. */
function isPointer({ type, encrypted_content, content }: JsonObject): boolean {
  return type === 'reasoning' && !encrypted_content && !(Array.isArray(content) && content.length > 0);
}
