import { Anchor, Group, Stack, Text, Timeline } from '@mantine/core';
import type { CallRecord, RunRound } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useSession } from '../session/session';
import { duration } from '../text/format';
import { Facts } from '../ui/facts';
import { Block, Mono, ToolName } from '../ui/revealed';
import { Status } from '../ui/tag';
import { Time } from '../ui/time';
import { argumentsBlock } from './arguments-text';
import { questionFacts } from './question-facts';
import { RoundEntry } from './round-entry';

/** Takes calls as the log lists them, newest first, and shows them in order, among the model's rounds. */
export function CallTimeline({ calls, rounds = [] }: { calls: CallRecord[]; rounds?: RunRound[] }): ReactNode {
  const entries = [
    ...rounds.map((round, index) => ({ id: String(index), time: round.time, entry: <RoundEntry round={round} /> })),
    ...calls.toReversed().map((call) => ({ id: call.id, time: call.time, entry: <CallEntry call={call} /> })),
  ].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  return (
    <Timeline active={entries.length} bulletSize={14} lineWidth={2}>
      {entries.map(({ id, entry }) => (
        <Timeline.Item key={id}>{entry}</Timeline.Item>
      ))}
    </Timeline>
  );
}

function CallEntry({ call }: { call: CallRecord }): ReactNode {
  const { home } = useSession();
  return (
    <Stack gap="xs" mt={-4}>
      <Group gap="xs">
        <Anchor
          component={Link}
          to={`${home}/audit?${new URLSearchParams({ run_id: call.run_id, call: call.id })}`}
          fw={600}
        >
          <ToolName of={call} />
        </Anchor>
        <Status of={call.decision} />
        <Status of={call.outcome} />
        <Text c="dimmed" size="xs" ml="auto">
          <Time of={call.time} /> {call.duration_ms !== null && `· ${duration(call.duration_ms)}`}
        </Text>
      </Group>
      <Block text={argumentsBlock(call)} />
      <Facts
        of={{
          Rule: call.rule,
          Reason: call.reason !== 'rule' && call.reason,
          Approver: [call.approver, call.approval_reason].filter(Boolean).join(': '),
          ...questionFacts(call),
          Result: call.result && call.outcome !== 'input_required' && <Mono text={call.result.excerpt} />,
        }}
      />
    </Stack>
  );
}
