import { Group, Paper, Stack, Text, Title } from '@mantine/core';
import type { Approval } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import type { ReactNode } from 'react';
import { RunLink } from '../audit/run-link';
import { LimitTotals } from '../rules/limit-totals';
import { useSession } from '../session/session';
import { indentJson } from '../text/indent-json';
import { userFacts } from '../ui/acting-user';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { Origins } from '../ui/origins';
import { Block, Mono, Revealed, ToolName } from '../ui/revealed';
import { DECISION_TONES, Status, Tag } from '../ui/tag';
import { Time } from '../ui/time';
import type { Voting } from './use-live-approval';
import { VoteForm } from './vote-form';
import { areWorthListing, Requirements, Votes } from './votes';

export function ApprovalCard({ approval, voting }: { approval: Approval; voting: Voting }): ReactNode {
  const { may } = useSession();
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
            Held <Time of={approval.created_at} />
          </Text>
        </Group>
        {run.tainted && (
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
              Run: may('read') && <RunLink id={approval.run_id}>See the whole run</RunLink>,
              Expires: pending && <Time of={approval.expires_at} />,
            }}
          />
        </div>
        {pending &&
          (may('decide') ? (
            <VoteForm approval={approval} voting={voting} />
          ) : (
            <Text c="dimmed">It waits for an approver or an admin.</Text>
          ))}
        {(!pending || voting.problem) && (
          <Notice tone={voting.problem ? 'bad' : DECISION_TONES[status]}>
            {voting.problem && (
              <b>
                <Revealed text={voting.problem} />
              </b>
            )}
            <Ending approval={approval} />
          </Notice>
        )}
      </Stack>
    </Paper>
  );
}

function earlierCalls({ called, earlier = [] }: Approval['run']): string {
  const counted = earlier.map(({ tool, count }) => `${count} × ${tool}`).join(', ');
  return [...(counted ? [counted] : []), ...called].join(' → ');
}

/** Who decided it, when and why, and what became of it then. */
function Ending({ approval }: { approval: Approval }): ReactNode {
  const { status, approver, decided_at, reason, expires_at, expiry_reason, spent } = approval;
  return (
    <>
      {approver && decided_at && (
        <div>
          {status === 'rejected' ? 'Rejected' : 'Approved'} by <Revealed text={approver} /> on <Time of={decided_at} />
          <Revealed text={reason ? `: ${reason}` : '.'} />
        </div>
      )}
      {status === 'approved' && !spent && <div>The call is sent when its run resumes.</div>}
      {status === 'expired' && (
        <div>
          Expired on <Time of={expires_at} />. {expiry_reason}
        </div>
      )}
    </>
  );
}
