import {
  approversOf,
  voteCounts,
  describeMissing,
  ToolgateError,
  type ApprovalDecision,
  type HoldingRule,
  type Member,
  type Requirement,
  type Vote,
} from '@toolgate/contracts';
import { isAdmin } from '../../platform/access/member-view';
import { isSamePerson, type Names } from './same-person';

export interface StoredVote extends Vote {
  names: Names;
}

/** All that decides who may still vote on a pending approval. */
export interface Poll {
  rules: readonly HoldingRule[];
  asker: Names;
  votes: readonly StoredVote[];
}

export interface Voter extends Member {
  names: Names;
  /** Set if the vote comes from Slack. */
  slack_user: string | null;
}

/** One for each rule. Each is counted on its own, so a member of two groups counts for both. */
export function requirementsOf(rules: readonly HoldingRule[], votes: readonly Vote[]): Requirement[] {
  const wanted = rules.map((rule) => ({ rule: rule.name, ...approversOf(rule) }));
  return (wanted.length > 0 ? wanted : [{ rule: null, ...approversOf({}) }]).map((requirement) => {
    const given = votes.filter(({ approve, groups }) => approve && voteCounts(requirement, groups)).length;
    return { ...requirement, missing: Math.max(0, requirement.count - given) };
  });
}

/**
 * The vote to record. Throws if this person may not cast it. A rejection can only stop a call, so it is also open to
 * the asker, to an admin, and to someone who has approved it.
 */
export function castVote(
  { rules, asker, votes }: Poll,
  voter: Voter,
  { approve, reason }: ApprovalDecision,
): StoredVote {
  const { id, name, groups, names, slack_user } = voter;
  const required = requirementsOf(rules, votes);
  const isAsker = isSamePerson(asker, names);
  const earlier = votes.find((vote) => isSamePerson(vote.names, names));
  const mayStop = isAsker || earlier !== undefined || isAdmin(voter);

  if (approve && isAsker) {
    throw new ToolgateError(
      'forbidden',
      'This call was made for you or by you, so another approver has to approve it.',
    );
  }
  if (!required.some((requirement) => voteCounts(requirement, groups)) && (approve || !mayStop)) {
    throw new ToolgateError(
      'forbidden',
      `You are in no group that decides this call. It needs ${describeMissing(required)}.`,
    );
  }
  if (approve && earlier) {
    const as = earlier.approver_id === id ? '' : `, as ${earlier.approver}`;
    throw new ToolgateError(
      'conflict',
      `You have approved this call already${as}. It needs ${describeMissing(required)}.`,
    );
  }
  const named = groups.filter((held) => required.some(({ group }) => group === held));
  const time = new Date().toISOString();
  return { approver: name, approver_id: id, approve, reason, groups: [...new Set(named)], slack_user, time, names };
}

/** The state in which the votes leave a pending approval. */
export function tally(rules: readonly HoldingRule[], votes: readonly Vote[]): 'pending' | 'approved' | 'rejected' {
  if (votes.some(({ approve }) => !approve)) return 'rejected';
  return requirementsOf(rules, votes).some(({ missing }) => missing > 0) ? 'pending' : 'approved';
}
