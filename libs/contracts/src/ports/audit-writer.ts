import type { GatewayEvent } from '../audit-event';

export interface AuditWriter {
  /** Resolves once every event is durable. Rejects with `audit_unavailable` or `rate_limited`, and never hangs. */
  write(events: readonly GatewayEvent[]): Promise<void>;
}

/** The BullMQ queue whose jobs hold an `AuditJob`. */
export const AUDIT_QUEUE = 'toolgate-audit-v1';

export interface AuditJob {
  events: readonly GatewayEvent[];
  /** By tenant, what the gateway added to `AUDIT_BACKLOG_KEY`. The worker subtracts it once the events are stored. */
  bytes: Record<string, number>;
}

/** A Redis hash of queued audit bytes by tenant. */
export const AUDIT_BACKLOG_KEY = 'toolgate:audit-backlog:v1';
