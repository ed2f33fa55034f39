import type { Vote } from '@toolgate/contracts';
import { Prisma } from '../../platform/database/database';
import { NOW } from '../../platform/database/database-clock';

/**
 * An approval's states, and the columns that store each one.
 *
 * ```
 * pending ─ vote, the last that was missing → approved ─ spend → spent
 *    ├───── spend, if it waits for the app ─────────────────────↗
 *    ├───── vote, while others are missing → pending
 *    └───── vote, against → rejected ─ reportRejection → rejectionReported
 *
 * pending, approved ─ cancel, or recordExpiry once overdue → expired
 * ```
 *
 * A pending or approved approval is "open". An open approval is "live" before `expires_at`, and "overdue" from then on.
 * Callers see an overdue approval as expired, a moment before `recordExpiry` stores and logs that.
 */
export const STATES = {
  pending: { status: 'pending', open: true, spent: false, told: false },
  approved: { status: 'approved', open: true, spent: false, told: false },
  spent: { status: 'approved', open: false, spent: true, told: false },
  rejected: { status: 'rejected', open: false, spent: false, told: false },
  rejectionReported: { status: 'rejected', open: false, spent: false, told: true },
  expired: { status: 'expired', open: false, spent: false, told: false },
} as const;

export type State = keyof typeof STATES;

export interface Transition {
  from: readonly State[] | 'any';
  /** Without it, the approval stays in its state. */
  to?: State;
  /** What must hold of the row, besides its state. */
  when?: Prisma.Sql;
  /** Assignments to columns other than those of `STATES`. */
  set?: Prisma.Sql;
}

const OPEN: readonly State[] = ['pending', 'approved'];
const LIVE = Prisma.sql`expires_at > ${NOW}`;
const OVERDUE = Prisma.sql`expires_at <= ${NOW}`;

/** Selects a row's status as callers see it. */
export const APPROVAL_STATUS = Prisma.sql`CASE WHEN open AND ${OVERDUE} THEN 'expired' ELSE status END`;

/** Every event that can change an approval. */
export const transitions = {
  /** `sealedVotes` end with this vote, and `to` is their tally. Lock the row before reading the earlier ones. */
  vote: (
    to: 'pending' | 'approved' | 'rejected',
    { approver, approver_id, reason }: Vote,
    sealedVotes: string,
  ): Transition => ({
    from: ['pending'],
    to,
    when: Prisma.sql`${LIVE} AND audience = 'approver'`,
    set:
      to === 'pending'
        ? Prisma.sql`votes = ${sealedVotes}`
        : Prisma.sql`votes = ${sealedVotes}, approver = ${approver}, approver_id = ${approver_id}, reason = ${reason},
            decided_at = ${NOW}`,
  }),

  /** The call is about to be sent. An approval that waits for the app needs no decision, since resuming is its consent. */
  spend: (): Transition => ({
    from: OPEN,
    to: 'spent',
    when: Prisma.sql`${LIVE} AND (status = 'approved' OR audience = 'app')`,
  }),

  /** Keeps the result of the one call that was sent, for identical calls. The first result stays. */
  storeResult: (sealed: string): Transition => ({
    from: ['spent'],
    when: Prisma.sql`result IS NULL AND request IS NOT NULL`,
    set: Prisma.sql`result = ${sealed}`,
  }),

  /** A caller outside any run has been told of the rejection, so its next identical call asks anew. */
  reportRejection: (): Transition => ({ from: ['rejected'], to: 'rejectionReported' }),

  /** No call waits for the approval any more. */
  cancel: (reason: string): Transition => ({
    from: OPEN,
    to: 'expired',
    set: Prisma.sql`expires_at = LEAST(expires_at, ${NOW}), expiry_reason = ${reason}`,
  }),

  /** Ends the approval at once, and leaves the audit event and the webhooks to `recordExpiry`. */
  makeOverdue: (reason: string): Transition => ({
    from: OPEN,
    when: LIVE,
    set: Prisma.sql`expires_at = ${NOW}, expiry_reason = ${reason}`,
  }),

  recordExpiry: (): Transition => ({ from: OPEN, to: 'expired', when: OVERDUE }),

  /** Destroys the encrypted call, votes and result, and the approver's reason. An open approval also becomes overdue. */
  erase: (reason: string): Transition => ({
    from: 'any',
    set: Prisma.sql`request = NULL, digest = NULL, votes = NULL, result = NULL, reason = NULL,
      expires_at = LEAST(expires_at, ${NOW}), expiry_reason = ${reason}`,
  }),
};

/**
 * The only UPDATE of `approvals`, to which a caller may add RETURNING. Of the rows that match `where`, it changes those
 * that allow the transition and skips the rest, so of two transitions that race only one succeeds.
 */
export function updateApprovals({ from, to, when, set }: Transition, where = Prisma.sql`true`): Prisma.Sql {
  const assignments = [to && Prisma.raw(columnsOf(to).join(', ')), set].filter((part) => part !== undefined);
  const conditions = [where, from === 'any' ? undefined : isIn(...from), when].filter((part) => part !== undefined);
  return Prisma.sql`UPDATE approvals SET ${Prisma.join(assignments)} WHERE ${Prisma.join(conditions, ') AND (', '(', ')')}`;
}

/** The condition that a row is in one of these states. */
export function isIn(...states: State[]): Prisma.Sql {
  return Prisma.raw(`(${states.map((state) => columnsOf(state).join(' AND ')).join(' OR ')})`);
}

function columnsOf(state: State): string[] {
  const { status, open, spent, told } = STATES[state];
  return [`status = '${status}'`, `open = ${open}`, `spent = ${spent}`, `told = ${told}`];
}
