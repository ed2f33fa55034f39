import { z } from 'zod';
import { approversSchema, type Approvers } from '../rule';

export const requirementSchema = approversSchema.extend({
  /** Null if no rule holds the call, and the app asked for an approver. */
  rule: z.string().nullable(),
  /** How many more people must approve. */
  missing: z.number(),
});
export type Requirement = z.infer<typeof requirementSchema>;

export const voteSchema = z.object({
  /** The member's name then. */
  approver: z.string(),
  approver_id: z.string().nullable(),
  approve: z.boolean(),
  reason: z.string().nullable(),
  /** Those of the member's groups that the approval asks for. */
  groups: z.array(z.string()),
  /** The Slack user who pressed the button, for a vote from Slack. */
  slack_user: z.string().nullable(),
  time: z.string(),
});
export type Vote = z.infer<typeof voteSchema>;

/** Whom a rule that holds a call asks for. By default, any one approver. */
export const approversOf = ({ approvers }: { approvers?: Approvers }): Approvers =>
  approvers ?? { group: null, count: 1 };

/** Whether the vote of someone in these groups counts. */
export const voteCounts = ({ group }: Approvers, groups: readonly string[]): boolean =>
  group === null || groups.includes(group);

/** Such as "2 approvals from finance". */
export function describeApprovers({ group, count }: Approvers, more = false): string {
  return `${count} ${more ? 'more ' : ''}approval${count === 1 ? '' : 's'}${group === null ? '' : ` from ${group}`}`;
}

/** Such as "1 more approval from finance and 1 approval from legal". Empty once nothing is missing. */
export function describeMissing(required: readonly Requirement[]): string {
  const mostMissing = new Map<string | null, Requirement>();
  for (const next of required) {
    if (next.missing > (mostMissing.get(next.group)?.missing ?? 0)) mostMissing.set(next.group, next);
  }
  return [...mostMissing.values()]
    .map(({ group, count, missing }) => describeApprovers({ group, count: missing }, missing < count))
    .join(' and ');
}
