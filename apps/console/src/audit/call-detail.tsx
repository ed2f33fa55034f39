import { Group, Stack, Title } from '@mantine/core';
import type { CallStory } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import type { ReactNode } from 'react';
import { useRead } from '../api/queries';
import { LimitTotals } from '../rules/limit-totals';
import { useSession } from '../session/session';
import { duration, plural } from '../text/format';
import { showJson } from '../text/indent-json';
import { userFacts } from '../ui/acting-user';
import { Disclosure } from '../ui/disclosure';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Origins } from '../ui/origins';
import { Block, Mono, ToolName } from '../ui/revealed';
import { shownOutcome, Status, Tag } from '../ui/tag';
import { Time } from '../ui/time';
import { approvalFacts } from './approval-facts';
import { argumentsBlock } from './arguments-text';
import { questionFacts } from './question-facts';
import { RunLink, sharingFacts } from './run-link';

export function CallDetail({ id }: { id: string }): ReactNode {
  const { api } = useSession();
  return (
    <Loaded query={useRead<CallStory>(`${api}/calls/${encodeURIComponent(id)}`)}>
      {(call) => (
        <Stack>
          <Group gap="xs">
            <b>
              <ToolName of={call} />
            </b>
            <Status of={call.decision} />
            <Status of={shownOutcome(call)} />
            {call.inline && <Tag tone="wait">inline server</Tag>}
          </Group>
          {shownOutcome(call) === 'unknown' && (
            <Notice tone="wait">
              No answer is recorded, so it may have run. Look for its call ID or nonce in the server's own log.
            </Notice>
          )}
          <Title order={3}>Arguments</Title>
          <Block text={argumentsBlock(call)} />
          <Origins of={call.origins ?? []} />
          {call.result && (
            <>
              <Title order={3}>Start of the result ({plural(call.result.size, 'byte')} in all)</Title>
              <Block text={call.result.excerpt} />
            </>
          )}
          <Facts
            of={{
              Time: <Time of={call.time} />,
              Method: call.method !== 'tools/call' && call.method,
              Took: duration(call.duration_ms),
              Rule: call.rule,
              Reason: call.reason !== 'rule' && call.reason,
              'Monitored rules': call.monitored.join(', '),
              Limits: call.totals.length > 0 && <LimitTotals of={call.totals} />,
              ...approvalFacts(call),
              "Approver's id": call.approver_id,
              ...questionFacts(call),
              ...userFacts(call),
              Groups: call.groups?.join(', '),
              Claims: call.user_verified && call.claims && <Mono text={stringifyJson(call.claims)} />,
              Key: call.key,
              'Call source': call.call_source,
              Model: call.model,
              Prompt: call.prompt,
              Metadata: Object.keys(call.metadata ?? {}).length > 0 && <Mono text={stringifyJson(call.metadata)} />,
              Flags: [...call.flags, ...(call.run?.tainted ? ['tainted run'] : [])].join(', '),
              Run: <RunLink id={call.run_id}>See the whole run</RunLink>,
              ...sharingFacts(call, call.run_id),
              Conversation: call.conversation,
              'Policy revision': String(call.policy_revision),
              'Call ID': <Mono text={call.id} />,
              Nonce: call.nonce && <Mono text={call.nonce} />,
              Fingerprint: call.fingerprint && <Mono text={call.fingerprint} />,
            }}
          />
          <Disclosure label={`${plural(call.events.length, 'event')} in the chain`}>
            {() => <Block text={showJson(call.events)} />}
          </Disclosure>
        </Stack>
      )}
    </Loaded>
  );
}
