import { ToolgateError, type GatewayEvent } from '@toolgate/contracts';

/** Ids, times and field names. */
const ENVELOPE_BYTES = 512;

/** About what an event takes in a queue, found without serialising it. */
export function eventBytes(event: GatewayEvent): number {
  if (event.type === 'outcome') return ENVELOPE_BYTES + (event.result?.excerpt.length ?? 0);
  const { tool, user, conversation, definition, annotations, prompt } = event;
  const texts = [event.arguments, tool, user, conversation, definition, annotations, prompt]
    .concat(event.run.called)
    .concat(Object.entries(event.metadata).flat());
  return texts.reduce((sum, text) => sum + (text?.length ?? 0), ENVELOPE_BYTES);
}

/** Nothing was written, because these tenants have too much waiting. Other tenants' events may be offered again. */
export class OverAuditShare extends ToolgateError {
  constructor(readonly tenants: readonly string[]) {
    super('rate_limited', 'This tenant has more than its share of audit records waiting to be stored.', {
      retryAfterSeconds: 1,
    });
  }
}
