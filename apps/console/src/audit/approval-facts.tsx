import type { CallRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { areWorthListing, Votes } from '../approvals/votes';
import { Time } from '../ui/time';

/** Who decided a held call, when and why, and whether its approval then expired, for a list of facts. */
export function approvalFacts(call: CallRecord): Record<string, ReactNode> {
  const { approver, approval_reason, votes, expired_at, expiry_reason } = call;
  const deciding = approver === null ? undefined : votes.at(-1);
  return {
    Approver: approver,
    [deciding?.approve ? 'Approved' : 'Rejected']: deciding && <Time of={deciding.time} />,
    // With no approver, it is the app's own user who was asked.
    [approver === null ? "User's reason" : "Approver's reason"]: approval_reason,
    Votes: areWorthListing(votes, approver) && <Votes of={votes} />,
    Expired: expired_at && (
      <>
        <Time of={expired_at} />. {expiry_reason}
      </>
    ),
  };
}
