import { Anchor, Button, Group, Paper, Stack, Text, TextInput, Title } from '@mantine/core';
import { describeMissing, PLAYGROUND_SENDER, voteCounts, type Approval } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import { useState, type MouseEvent, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useChange } from '../api/queries';
import { send } from '../api/request';
import { LimitTotals } from '../rules/limit-totals';
import { useSession } from '../session/session';
import { indentJson } from '../text/indent-json';
import { userFacts } from '../ui/acting-user';
import { Facts } from '../ui/facts';
import { Notice, Problem } from '../ui/notice';
import { Origins } from '../ui/origins';
import { Block, Mono, Revealed, ToolName } from '../ui/revealed';
import { Status, Tag } from '../ui/tag';
import { Time } from '../ui/time';
import { areWorthListing, Requirements, Votes } from './votes';

export function ApprovalCard({ approval }: { approval: Approval }): ReactNode {
  const { home, may } = useSession();
  const { status, run, metadata, required, votes } = approval;
  const otherRules = approval.rules.slice(1);
  const pending = status === 'pending';
  return (
    <Paper component="article" aria-label={`${approval.source}/${approval.tool}`} p="md">
      <Stack gap="sm">
        <Group gap="xs">
          <Title order={2} className="subject">
            <ToolName of={approval} />
          </Title>
          <Status of={status} />
          {approval.inline && <Tag tone="wait">inline server</Tag>}
          {status === 'approved' && <Tag>{approval.spent ? 'sent' : 'not sent yet'}</Tag>}
          <Text c="dimmed" size="xs" ml="auto">
            <Time of={approval.created_at} />
          </Text>
        </Group>
        {pending && run.tainted && (
          <Notice tone="wait">An untrusted result has entered this run, and may have steered the model.</Notice>
        )}
        <div className="columns">
          <Stack gap="xs" miw={0}>
            <Block text={indentJson(approval.arguments_text)} />
            <Origins of={approval.origins} />
          </Stack>
          <Facts
            of={{
              ...userFacts(approval),
              User: approval.user ?? 'Not given',
              Key: approval.key,
              'Call source': approval.call_source,
              Rule: approval.rule ?? 'None: the app asked for approval',
              Message: approval.message,
              'Also held by':
                otherRules.length > 0 &&
                otherRules.map(({ name, message }) => (
                  <div key={name}>
                    <Revealed text={message ? `${name}: ${message}` : name} />
                  </div>
                )),
              Limits: approval.totals.length > 0 && <LimitTotals of={approval.totals} />,
              Needs: required.some(({ group, count }) => group !== null || count > 1) && <Requirements of={required} />,
              Votes: areWorthListing(votes, approval.approver) && <Votes of={votes} />,
              Prompt: approval.prompt,
              Metadata: Object.keys(metadata).length > 0 && <Mono text={stringifyJson(metadata)} />,
              'Earlier calls': run.called.length > 0 ? <Mono text={earlierCalls(run)} /> : 'None',
              Run: may('read') && (
                <Anchor
                  component={Link}
                  to={`${home}/audit/runs/${encodeURIComponent(approval.run_id)}`}
                  underline="always"
                >
                  See the whole run
                </Anchor>
              ),
              Expires: pending && <Time of={approval.expires_at} />,
              'Decided by': approval.approver,
              Reason: approval.reason,
            }}
          />
        </div>
        {pending &&
          (may('decide') ? (
            <Decide approval={approval} />
          ) : (
            <Text c="dimmed">It waits for an approver or an admin.</Text>
          ))}
      </Stack>
    </Paper>
  );
}

function earlierCalls({ called, earlier = [] }: Approval['run']): string {
  const counted = earlier.map(({ tool, count }) => `${count} × ${tool}`).join(', ');
  return [...(counted ? [counted] : []), ...called].join(' → ');
}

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

function describeVote({ status, required }: Approval): string {
  if (status === 'pending') return `Your vote is in. The call needs ${describeMissing(required)}.`;
  return status === 'approved' ? 'Approved. The call is sent when its run resumes.' : 'Rejected.';
}

/** The reason and the two buttons. It is not a form, so pressing Enter in the reason decides nothing. */
function Decide({ approval }: { approval: Approval }): ReactNode {
  const path = `${useSession().api}/approvals/${encodeURIComponent(approval.id)}/decision`;
  const obstacle = useObstacle(approval);
  const [reason, setReason] = useState('');
  const decide = useChange(
    (approve: boolean) => send<Approval>('POST', path, { body: { approve, reason: reason.trim() || null } }),
    describeVote,
  );
  // The second click of a double click could land on the next call's button.
  const onClick = (approve: boolean) => (event: MouseEvent) => event.detail < 2 && decide.mutate(approve);
  // After a vote that leaves the call waiting, the buttons come back once the card shows that vote.
  const busy = decide.isPending || (decide.isSuccess && approval.votes.length < decide.data.votes.length);
  return (
    <>
      <Problem error={decide.error} />
      {obstacle.text && (
        <Text c="dimmed">
          <Revealed text={obstacle.text} />
        </Text>
      )}
      {obstacle.mayReject && (
        <Group gap="xs" align="flex-end">
          <TextInput
            label="Reason"
            placeholder="Kept in the log"
            flex="100 1 16rem"
            maxLength={2000}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
          <Button variant="default" c="var(--bad)" flex="1 0 auto" disabled={busy} onClick={onClick(false)}>
            Reject
          </Button>
          <Button flex="1 0 auto" disabled={busy || obstacle.text !== undefined} onClick={onClick(true)}>
            Approve
          </Button>
        </Group>
      )}
    </>
  );
}
