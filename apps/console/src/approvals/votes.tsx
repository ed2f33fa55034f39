import { Group, Text } from '@mantine/core';
import { describeApprovers, type Requirement, type Vote } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Revealed } from '../ui/revealed';
import { Status, Tag } from '../ui/tag';
import { Time } from '../ui/time';

/** What each rule asks for, and how much of that it has. */
export function Requirements({ of }: { of: Requirement[] }): ReactNode {
  return of.map(({ rule, missing, ...approvers }) => (
    <Group key={rule} gap={6}>
      <span>
        <Revealed text={`${describeApprovers(approvers)}${of.length > 1 ? `, for ${rule}` : ''}`} />
      </span>
      <Tag tone={missing > 0 ? 'wait' : 'good'}>{`${approvers.count - missing} of ${approvers.count}`}</Tag>
    </Group>
  ));
}

export function Votes({ of }: { of: Vote[] }): ReactNode {
  return of.map(({ approver, approve, reason, slack_user, time }, index) => (
    <Group key={index} gap={6}>
      <Status of={approve ? 'approved' : 'rejected'} />
      <span>
        <Revealed text={`${approver}${slack_user ? ', in Slack' : ''}${reason ? `: ${reason}` : ''}`} />
      </span>
      <Text c="dimmed" size="xs">
        <Time of={time} />
      </Text>
    </Group>
  ));
}

/** Whether the votes say more than the name and reason of the one who decided. */
export const areWorthListing = (votes: Vote[], approver: string | null): boolean =>
  votes.length > (approver === null ? 0 : 1) || votes.some(({ slack_user }) => slack_user !== null);
