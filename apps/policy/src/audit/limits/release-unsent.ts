import type { AuditEvent, StoredEvent } from '@toolgate/audit-chain';
import { saysUnsent } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import type { Statements } from '../../platform/database/database';
import { inSeconds } from '../../platform/database/database-clock';
import { lockCalls } from '../../platform/database/lock-calls';
import { callKey } from './call-key';
import { removeEntries } from './entries';

/** Far longer than a commit can be held up on its way. */
const REMEMBER_SECONDS = 86_400;

type Event = AuditEvent | StoredEvent;

export function isUnsent(event: Event): event is Extract<Event, { type: 'outcome' }> {
  return event.type === 'outcome' && saysUnsent(event);
}

/** Takes each call that never left, by these events, out of its totals. Doing it twice changes nothing. */
export async function releaseUnsent(tx: Statements, events: readonly Event[]): Promise<void> {
  const unsent = events.filter(isUnsent);
  for (const tenant of [...new Set(unsent.map((event) => event.tenant))].sort()) {
    const keys = unsent.flatMap((event) => (event.tenant === tenant ? callKey(tenant, event.call_id) : []));
    await lockCalls(tx, tenant);
    await tx.$executeRaw`
      INSERT INTO unsent_calls (call, expires_at) SELECT unnest(${column('uuid', keys)}), ${inSeconds(REMEMBER_SECONDS)}
      WHERE EXISTS (SELECT FROM limit_meters WHERE tenant = ${tenant}) ON CONFLICT DO NOTHING`;
    await removeEntries(tx, keys);
  }
}
