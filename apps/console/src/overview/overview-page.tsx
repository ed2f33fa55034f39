import { NativeSelect, Paper, SimpleGrid, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Approval, Overview, Page as PageOf } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { LIVE_MS, useRead } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { ReviewNotice } from '../sources/tool-changes';
import { hoursAgo, moment, plural } from '../text/format';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { CallsChart } from './calls-chart';
import { FirstSteps } from './first-steps';
import { FailingTools, SlowestTools, SourceHealth } from './overview-tables';

const PERIODS = [
  { value: '24', label: 'Last 24 hours' },
  { value: '1', label: 'Last hour' },
  { value: '168', label: 'Last 7 days' },
  { value: '720', label: 'Last 30 days' },
];

export function OverviewPage(): ReactNode {
  const { api } = useSession();
  const [params, setParams] = useSearchParams();
  const hours = PERIODS.find(({ value }) => value === params.get('hours'))?.value ?? '24';
  const overview = useQuery({
    queryKey: ['overview', api, hours],
    queryFn: () => send<Overview>('GET', `${api}/overview?from=${hoursAgo(Number(hours))}`),
    placeholderData: keepPreviousData,
    refetchInterval: 10 * LIVE_MS,
  });
  return (
    <Page
      title="Overview"
      actions={
        <NativeSelect
          aria-label="Period"
          data={PERIODS}
          value={hours}
          onChange={(event) => setParams({ hours: event.target.value })}
        />
      }
    >
      <Loaded query={overview}>
        {(data) => (
          <>
            {data.quarantined > 0 && (
              <Notice tone="bad">
                The log holds {plural(data.quarantined, 'event')} that could not be read. Export it, and look for the
                type “quarantine”.
              </Notice>
            )}
            {data.truncated && (
              <Notice tone="info">
                This period has too many calls to sum up. These figures start at {moment(data.from)}.
              </Notice>
            )}
            <ReviewNotice />
            <FirstSteps />
            <Figures overview={data} />
            {data.calls > 0 && <CallsChart overview={data} />}
            <div className="columns">
              <SlowestTools tools={data.slowest} />
              <FailingTools tools={data.failing} />
            </div>
            <SourceHealth seen={data.sources} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figures({ overview: { calls, series } }: { overview: Overview }): ReactNode {
  const { api, home } = useSession();
  const waiting = useRead<PageOf<Approval>>(`${api}/approvals?status=pending&limit=50`, {
    refetchInterval: 3 * LIVE_MS,
  }).data;
  const count = (...states: string[]): string =>
    series
      .filter(({ decision, outcome }) => states.includes(decision) || states.includes(outcome))
      .reduce((sum, point) => sum + point.calls, 0)
      .toLocaleString();
  const figures = [
    { label: 'Calls', value: calls.toLocaleString(), to: 'audit' },
    { label: 'Denied by policy', value: count('denied'), to: 'audit?decision=denied' },
    { label: 'Tool errors', value: count('tool_error'), to: 'audit?outcome=tool_error' },
    {
      label: 'Waiting for approval',
      value: waiting ? `${waiting.data.length}${waiting.next_cursor ? '+' : ''}` : '–',
      to: 'approvals',
    },
  ];
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }}>
      {figures.map(({ label, value, to }) => (
        <Paper key={label} component={Link} to={`${home}/${to}`} className="figure" px="md" py="sm">
          <Text c="dimmed">{label}</Text>
          <Text fz={26} fw={600} lh={1.3}>
            {value}
          </Text>
        </Paper>
      ))}
    </SimpleGrid>
  );
}
