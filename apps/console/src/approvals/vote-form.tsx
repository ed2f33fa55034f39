import { Button, Group, Text, TextInput } from '@mantine/core';
import { describeMissing, PLAYGROUND_SENDER, voteCounts, type Approval } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { useSession } from '../session/session';
import { Revealed } from '../ui/revealed';
import type { Voting } from './use-live-approval';

/** In pixels, for a finger. */
const HEIGHT = 44;

/** Why the API would refuse this member's approval, as far as the console can tell, and whether they may reject. */
function useObstacle({ required, votes, metadata }: Approval): { text?: string; mayReject: boolean } {
  const { member, may } = useSession();
  if (metadata[PLAYGROUND_SENDER.id] === member.id) {
    return { text: 'You sent this call, so another approver has to approve it.', mayReject: true };
  }
  const needs = `It needs ${describeMissing(required)}.`;
  if (votes.some(({ approver_id }) => approver_id === member.id)) {
    return { text: `You have approved this call. ${needs}`, mayReject: true };
  }
  if (required.some((requirement) => voteCounts(requirement, member.groups))) return { mayReject: true };
  return { text: `You are in no group that decides this call. ${needs}`, mayReject: may('administer') };
}

/** The reason and the two buttons. It is no `form`, so pressing Enter in the reason decides nothing. */
export function VoteForm({ approval, voting }: { approval: Approval; voting: Voting }): ReactNode {
  const { cast, sending, checking } = voting;
  const obstacle = useObstacle(approval);
  const [reason, setReason] = useState('');
  const vote = (approve: boolean) => () => cast({ approve, reason: reason.trim() || null });
  return (
    <>
      {obstacle.mayReject && !checking && (
        <Group gap="xs" align="flex-end">
          <TextInput
            label="Reason"
            placeholder="Kept in the log"
            flex="100 1 16rem"
            styles={{ input: { height: HEIGHT } }}
            maxLength={2000}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
          <Button variant="default" c="var(--bad)" flex="1 0 auto" h={HEIGHT} disabled={sending} onClick={vote(false)}>
            Reject
          </Button>
          <Button flex="1 0 auto" h={HEIGHT} disabled={sending || obstacle.text !== undefined} onClick={vote(true)}>
            Approve
          </Button>
        </Group>
      )}
      {obstacle.text && (
        <Text c="dimmed" role="status">
          <Revealed text={obstacle.text} />
        </Text>
      )}
    </>
  );
}
