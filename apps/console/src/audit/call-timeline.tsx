import { Anchor, Group, Stack, Text, Timeline } from '@mantine/core';
import type { CallRecord, RunRound } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useSession } from '../session/session';
import { duration } from '../text/format';
import { Facts } from '../ui/facts';
import { Block, Mono, ToolName } from '../ui/revealed';
import { shownOutcome, Status } from '../ui/tag';
import { Time } from '../ui/time';
import { approvalFacts } from './approval-facts';
import { argumentsBlock } from './arguments-text';
import { questionFacts } from './question-facts';
import { RoundEntry } from './round-entry';
import { sharingFacts } from './run-link';

interface Props {
  runId: string;
  calls: CallRecord[];
  rounds?: RunRound[];
}

/** Takes calls as the log lists them, newest first, and shows them in order, among the model's rounds. */
export function CallTimeline({ runId, calls, rounds = [] }: Props): ReactNode {
  const entries = [
    ...rounds.map((round, index) => ({ id: String(index), time: round.time, entry: <RoundEntry round={round} /> })),
    ...calls
      .toReversed()
      .map((call) => ({ id: call.id, time: call.time, entry: <CallEntry call={call} runId={runId} /> })),
  ].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  return (
    <Timeline active={entries.length} bulletSize={14} lineWidth={2}>
      {entries.map(({ id, entry }) => (
        <Timeline.Item key={id}>{entry}</Timeline.Item>
      ))}
    </Timeline>
  );
}

function CallEntry({ call, runId }: { call: CallRecord; runId: string }): ReactNode {
  const { home } = useSession();
  return (
    <Stack gap="xs" mt={-4}>
      <Group gap="xs">
        <Anchor component={Link} to={`${home}/audit?${new URLSearchParams({ run_id: runId, call: call.id })}`} fw={600}>
          <ToolName of={call} />
        </Anchor>
        <Status of={call.decision} />
        <Status of={shownOutcome(call)} />
        <Text c="dimmed" size="xs" ml="auto">
          <Time of={call.time} /> {call.duration_ms !== null && `· ${duration(call.duration_ms)}`}
        </Text>
      </Group>
      <Block text={argumentsBlock(call)} />
      <Facts
        of={{
          Rule: call.rule,
          Reason: call.reason !== 'rule' && call.reason,
          ...approvalFacts(call),
          ...sharingFacts(call, runId),
          ...questionFacts(call),
          Result: call.result && call.outcome !== 'input_required' && <Mono text={call.result.excerpt} />,
        }}
      />
    </Stack>
  );
}
