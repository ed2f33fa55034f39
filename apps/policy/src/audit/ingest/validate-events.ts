import { hash } from 'node:crypto';
import type { AuditEvent, QuarantineEvent } from '@toolgate/audit-chain';
import { ALL_TENANTS, fieldName, gatewayEventSchema, nameSchema, type GatewayEvent } from '@toolgate/contracts';
import { z } from 'zod';

const MAX_DURATION_MS = 2 ** 40;

/** What the searchable tables need of an event, beyond its schema. */
const storableSchema = z.object({
  tenant: nameSchema,
  time: z.iso.datetime({ offset: true }),
  fingerprint: z.string().max(200).nullish(),
  duration_ms: z.number().min(0).max(MAX_DURATION_MS).nullish(),
});

/** A job's events as they will be stored: whatever is not a valid event becomes a quarantine event that holds it. */
export function validateEvents(data: unknown): AuditEvent[] {
  const events = (data as { events?: unknown } | null)?.events;
  if (!Array.isArray(events)) return [quarantine(data, 'events: is not a list')];
  return events.map((event: unknown) => {
    const error = gatewayEventSchema.safeParse(event).error ?? storableSchema.safeParse(event).error;
    const issue = error?.issues[0];
    // The original is stored, since parsing drops the fields of a newer gateway.
    return issue
      ? quarantine(event, `${fieldName(issue.path.slice(0, 1)) || 'event'}: ${issue.code}`)
      : (event as GatewayEvent);
  });
}

/**
 * The event that records an invalid value. It goes to the chain of the tenant that the value names, or else to that of
 * `*`.
 */
export function quarantine(value: unknown, problem: string): QuarantineEvent {
  const received = JSON.stringify(value ?? null);
  return {
    version: 1,
    id: `bad_${hash('sha256', received).slice(0, 32)}`,
    tenant: nameSchema.safeParse((value as { tenant?: unknown } | null)?.tenant).data ?? ALL_TENANTS,
    time: new Date().toISOString(),
    type: 'quarantine',
    problem,
    received,
  };
}
