import { Text } from '@mantine/core';
import type { DeliveryStatus, SinkStatus } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../api/queries';
import { duration } from '../text/format';
import { Revealed } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { Time } from '../ui/time';

/** How sending to a webhook, a Slack channel or a sink is going. `path` is that resource's. */
export function Delivery({ path, off }: { path: string; off?: boolean }): ReactNode {
  const { data, error } = useRead<DeliveryStatus | SinkStatus>(`${path}/status`, { refetchInterval: LIVE_MS });
  if (error || !data) return error?.message;
  const { delivered_at, failures, last_error } = data;
  const waiting = 'waiting' in data ? data.waiting : data.lag_events;

  const state = (): ReactNode => {
    if (off) return <Tag tone="bad">off</Tag>;
    if (failures > 0) return <Tag tone="bad">failing</Tag>;
    if (waiting > 0) return <Tag tone="wait">sending</Tag>;
    return delivered_at ? <Tag tone="good">up to date</Tag> : <Tag>nothing sent yet</Tag>;
  };
  return (
    <>
      {state()} {waiting > 0 && `${waiting.toLocaleString()} waiting`}
      {waiting > 0 && 'lag_seconds' in data && `, for ${duration(data.lag_seconds * 1000)}`}
      {delivered_at && (
        <Text size="xs" c="dimmed" mt={2}>
          Last delivery <Time of={delivered_at} />
          {'delivered_seq' in data && `, through event ${data.delivered_seq}`}
        </Text>
      )}
      {last_error && (
        <Text size="xs" c={failures > 0 ? 'var(--bad)' : 'dimmed'} mt={2} maw={320}>
          Last error <Time of={last_error.time} />: <Revealed text={last_error.message} />
        </Text>
      )}
    </>
  );
}
