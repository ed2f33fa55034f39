import { Text } from '@mantine/core';
import type { Sink, SinkStatus } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../api/queries';
import { ResourcePage } from '../resources/resource-page';
import { useSession } from '../session/session';
import { duration } from '../text/format';
import type { Column } from '../ui/data-table';
import { Mono } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { TestButton } from '../ui/test-button';
import { Time } from '../ui/time';
import { SinkFields } from './sink-fields';

function Delivery({ path }: { path: string }): ReactNode {
  const { data, error } = useRead<SinkStatus>(`${path}/status`, { refetchInterval: LIVE_MS });
  if (error || !data) return error?.message;
  const { delivered_seq, lag_events, lag_seconds, failures, last_error } = data;
  const state = lag_events > 0 ? <Tag tone="wait">sending</Tag> : <Tag tone="good">up to date</Tag>;
  return (
    <>
      {failures > 0 ? <Tag tone="bad">failing</Tag> : state}{' '}
      {lag_events > 0 ? `${lag_events} waiting, for ${duration(lag_seconds * 1000)}` : `Through event ${delivered_seq}`}
      {last_error && (
        <Text size="xs" mt={4}>
          Last error, <Time of={last_error.time} />: {last_error.message}
        </Text>
      )}
    </>
  );
}

export function SinksPage(): ReactNode {
  const { api, may } = useSession();
  const path = `${api}/sinks`;
  const test: Column<Sink> = {
    title: 'Test',
    cell: ({ name }) => <TestButton path={path} name={name} passed="The sink has the test event." />,
  };
  return (
    <ResourcePage<Sink>
      title="Sinks"
      noun="sink"
      intro="Receivers that get every event of the audit log, in order."
      advice="Add one to keep a copy of the log in your SIEM or in a bucket."
      path={path}
      mayChange={may('configure')}
      columns={[
        { title: 'Kind', cell: ({ kind, format }) => `${kind}, ${format}` },
        { title: 'URL', cell: ({ url }) => <Mono text={url} /> },
        { title: 'Delivery', cell: ({ name }) => <Delivery path={`${path}/${name}`} /> },
        ...(may('configure') ? [test] : []),
      ]}
      blank={() => ({ kind: 'http', format: 'jsonl' })}
      fields={(isNew) => <SinkFields isNew={isNew} />}
      removal={{ verb: 'Delete', consequence: 'Its secrets are destroyed, and events that wait for it are not sent.' }}
    />
  );
}
