import { Anchor, Group, Stack, Text, Timeline } from '@mantine/core';
import type { CallRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useSession } from '../session/session';
import { duration } from '../text/format';
import { Facts } from '../ui/facts';
import { Block, Mono, ToolName } from '../ui/revealed';
import { Status } from '../ui/tag';
import { Time } from '../ui/time';
import { argumentsBlock } from './arguments-text';

/** Takes calls as the log lists them, newest first, and shows them in the order in which they were made. */
export function CallTimeline({ calls }: { calls: CallRecord[] }): ReactNode {
  const { home } = useSession();
  return (
    <Timeline active={calls.length} bulletSize={14} lineWidth={2}>
      {calls.toReversed().map((call) => (
        <Timeline.Item key={call.id}>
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
                Result: call.result && <Mono text={call.result.excerpt} />,
              }}
            />
          </Stack>
        </Timeline.Item>
      ))}
    </Timeline>
  );
}
