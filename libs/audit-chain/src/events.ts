import type { GatewayEvent } from '@toolgate/contracts';
import type { Json } from '@toolgate/exact-json';

export interface Envelope {
  version: 1;
  /** An event that is delivered twice is stored once. */
  id: string;
  tenant: string;
  time: string;
}

/** A member voted on a held call, or its approval ran out. */
export interface ApprovalEvent extends Envelope {
  type: 'approval';
  call_id: string;
  approval_id: string;
  /** The approval's status afterwards. `pending`: the member approved, and it needs more votes. */
  decision: 'pending' | 'approved' | 'rejected' | 'expired';
  approver: string | null;
  /** The member's id. Events of release 0.1.0 lack it. */
  approver_id?: string | null;
  approval_reason: string | null;
  /** Those of the member's groups that the approval asks for. Absent if there are none. */
  groups?: string[];
  /** The Slack user who pressed the button, for a vote from Slack. */
  slack_user?: string;
}

/** A change to the configuration. It holds no secret, and is kept whole for ever unless it `isAboutUser`. */
export interface ChangeEvent extends Envelope {
  type: 'change';
  policy_revision: number;
  /** The member's name then. */
  member: string;
  /** Absent if no member made the change, and in events of release 0.1.0. */
  member_id?: string;
  /** Such as `create`, `update` or `delete`. */
  action: string;
  /** What was changed, such as a `source`, and its name. */
  kind: string;
  name: string;
  before: Json;
  after: Json;
}

/** The kinds of change whose `before` and `after` name a user, and so are a payload. */
export const USER_CHANGE_KINDS: readonly string[] = ['connection', 'mcp_sign_in'];

export const isAboutUser = ({ kind }: Pick<ChangeEvent, 'kind'>): boolean => USER_CHANGE_KINDS.includes(kind);

/** Retention erased the payloads of the events `from_seq` to `through_seq`. No earlier event has one left. */
interface RetentionEvent extends Envelope {
  type: 'erasure';
  from_seq: number;
  through_seq: number;
  retention_days: number;
}

/** The payloads of these events were erased with their user, whom it does not name. */
interface UserErasureEvent extends Envelope {
  type: 'erasure';
  seqs: number[];
}

export type ErasureEvent = RetentionEvent | UserErasureEvent;

/** Stands for something on the queue that was not a valid event. */
export interface QuarantineEvent extends Envelope {
  type: 'quarantine';
  problem: string;
  /** JSON text of what arrived. */
  received: string;
}

export type AuditEvent = GatewayEvent | ApprovalEvent | ChangeEvent | ErasureEvent | QuarantineEvent;
