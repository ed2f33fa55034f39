import { NativeSelect, Paper, SimpleGrid, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Overview } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { LIVE_MS } from '../api/queries';
import { send } from '../api/request';
import { useWaitingCount } from '../approvals/use-open-approvals';
import { useSession } from '../session/session';
import { ReviewNotice } from '../sources/tool-changes';
import { hoursAgo, moment, plural } from '../text/format';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { CallsChart } from './calls-chart';
import { FirstSteps } from './first-steps';
import { FailingTools, SlowestTools, SourceHealth } from './overview-tables';
import { useCallsLink } from './use-calls-link';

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
              <SlowestTools overview={data} />
              <FailingTools overview={data} />
            </div>
            <SourceHealth seen={data.sources} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figures({ overview }: { overview: Overview }): ReactNode {
  const { home } = useSession();
  const linkTo = useCallsLink(overview);
  const count = (state: string): number =>
    overview.series
      .filter(({ decision, outcome }) => decision === state || outcome === state)
      .reduce((sum, { calls }) => sum + calls, 0);
  const figures = [
    { label: 'Calls', value: overview.calls, to: linkTo() },
    { label: 'Denied by policy', value: count('denied'), to: linkTo({ decision: 'denied' }) },
    { label: 'Tool errors', value: count('tool_error'), to: linkTo({ outcome: 'tool_error' }) },
    { label: 'Waiting for approval', value: useWaitingCount(), to: `${home}/approvals` },
  ];
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }}>
      {figures.map(({ label, value, to }) => (
        <Paper key={label} component={Link} to={to} className="figure" px="md" py="sm">
          <Text c="dimmed">{label}</Text>
          <Text fz={26} fw={600} lh={1.3}>
            {value?.toLocaleString() ?? '–'}
          </Text>
        </Paper>
      ))}
    </SimpleGrid>
  );
}
