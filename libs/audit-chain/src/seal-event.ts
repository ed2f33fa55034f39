import { hash } from 'node:crypto';
import { canonicalJson } from '@toolgate/exact-json';
import { nanoid } from 'nanoid';
import { isAboutUser, type AuditEvent } from './events';

const ENVELOPE = ['version', 'id', 'tenant', 'type', 'time'] as const;

/** What outlives retention. Every other field is payload. Erasures and most changes are kept whole. */
const HEADER_FIELDS = {
  call: [
    ...ENVELOPE,
    'call_id',
    'key',
    'user_verified',
    'call_source',
    'run_id',
    'model',
    'nonce',
    'source',
    'inline',
    'tool',
    'fingerprint',
    'decision',
    'rule',
    'reason',
    'approval_id',
    'approver',
    'policy_revision',
  ],
  outcome: [...ENVELOPE, 'call_id', 'outcome', 'flags', 'duration_ms'],
  approval: [...ENVELOPE, 'call_id', 'approval_id', 'decision', 'approver', 'approver_id'],
  quarantine: [...ENVELOPE, 'problem'],
  change: [...ENVELOPE, 'policy_revision', 'member', 'member_id', 'action', 'kind', 'name'],
  erasure: null,
} as const;

/** What a header keeps of a resource's name. The rest is a URI, which may say as much as a tool's arguments. */
const RESOURCE = 'resource:';

const SORTED_HEADER_FIELDS = new Map(
  Object.entries(HEADER_FIELDS).map(([type, fields]) => [
    type,
    fields && new Set([...fields, 'payload_digest'].sort()),
  ]),
);

type Erasable<E extends AuditEvent> = E extends unknown
  ? (typeof HEADER_FIELDS)[E['type']] extends readonly (infer Kept extends keyof E)[]
    ? Pick<E, Kept> & Partial<E>
    : E
  : never;

/** An event as read back: its payload's fields are absent once they have been erased. `size` is in characters. */
export type StoredEvent = Erasable<AuditEvent> & { seq: number; size: number; erased: boolean };

/** Canonical JSON escapes NUL, line breaks and lone surrogates, so each part is one line that any store takes. */
export interface SealedEvent {
  header: string;
  salt: string | null;
  payload: string | null;
}

export interface ChainLink extends SealedEvent {
  seq: number;
  prev: string;
  hash: string;
}

/** The `prev` of a chain's first event. */
export const GENESIS = '0'.repeat(64);

export const payloadDigest = (salt: string, payload: string): string => hash('sha256', `${salt}\n${payload}`);

export const linkHash = (prev: string, seq: number, header: string): string =>
  hash('sha256', `${prev}\n${seq}\n${header}`);

/** Splits an event into header and payload. The salt is erased with the payload, so no guess at it can be tested. */
export function sealEvent(event: AuditEvent): SealedEvent {
  const kept = SORTED_HEADER_FIELDS.get(event.type);
  if (!kept || (event.type === 'change' && !isAboutUser(event))) {
    return { header: canonicalJson({ ...event, payload_digest: null }), salt: null, payload: null };
  }

  const fields = event as unknown as Record<string, unknown>;
  // A definition is stored once, under the fingerprint that the header holds.
  const rest: Record<string, unknown> = {};
  for (const field in fields) if (!kept.has(field) && field !== 'definition') rest[field] = fields[field];
  if (event.type === 'call' && event.tool.startsWith(RESOURCE)) rest.tool = event.tool;
  const salt = nanoid();
  const payload = canonicalJson(rest);

  // Header fields hold no objects, so with them in order the native writer gives the canonical form.
  const header: Record<string, unknown> = {};
  for (const field of kept) header[field] = field === 'payload_digest' ? payloadDigest(salt, payload) : fields[field];
  if ('tool' in rest) header.tool = RESOURCE;
  return { header: JSON.stringify(header), salt, payload };
}

/** For an event that arrives after its user's erasure. It never has a payload, so no erasure event need account for one. */
export function withoutPayload({ header }: SealedEvent): SealedEvent {
  const fields = { ...(JSON.parse(header) as object), erased: true, payload_digest: null };
  return { header: canonicalJson(fields), salt: null, payload: null };
}

export function openEvent({ seq, header, payload }: Pick<ChainLink, 'seq' | 'header' | 'payload'>): StoredEvent {
  const event = JSON.parse(header) as Record<string, unknown>;
  event.seq = seq;
  event.size = header.length + (payload?.length ?? 0);
  event.erased ||= payload === null && event.payload_digest !== null;
  if (payload === null) return event as StoredEvent;
  const rest = JSON.parse(payload) as Record<string, unknown>;
  if ('tool' in rest) event.tool = rest.tool;
  return Object.assign(rest, event) as StoredEvent;
}
