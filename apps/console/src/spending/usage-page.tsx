import { Anchor, Button, NativeSelect, Paper, SimpleGrid, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { UsageRow } from '@toolgate/contracts';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { download } from '../api/download';
import { LIVE_MS, useRead } from '../api/queries';
import { useSession } from '../session/session';
import { dollars, hoursAgo, plural } from '../text/format';
import { Loaded } from '../ui/loaded';
import { Notice, Problem } from '../ui/notice';
import { Empty, Page } from '../ui/page';
import { UsageChart } from './usage-chart';
import { UsageTable } from './usage-table';

const PERIODS = [
  { value: '30', label: 'Last 30 days' },
  { value: 'month', label: 'This month' },
  { value: '1', label: 'Today' },
  { value: '7', label: 'Last 7 days' },
  { value: '90', label: 'Last 90 days' },
];

/** In UTC, oldest first, ending with today. */
function daysOf(period: string): string[] {
  const length = period === 'month' ? new Date().getUTCDate() : Number(period);
  return Array.from({ length }, (_, index) => hoursAgo(24 * (length - 1 - index)).slice(0, 10));
}

export function UsagePage(): ReactNode {
  const { api, tenant } = useSession();
  const [params, setParams] = useSearchParams();
  const period = PERIODS.find(({ value }) => value === params.get('days'))?.value ?? '30';
  const days = daysOf(period);
  const path = `${api}/usage?from=${days[0]}`;
  const byDay = useRead<{ data: UsageRow[] }>(`${path}&group_by=day`, { refetchInterval: 10 * LIVE_MS });
  const save = useMutation({
    mutationFn: () => download(`${path}&group_by=day,key,user,provider,model&format=csv`, `${tenant}-usage.csv`),
  });
  const actions = (
    <>
      <NativeSelect
        aria-label="Period"
        data={PERIODS}
        value={period}
        onChange={(event) => setParams({ days: event.target.value })}
      />
      <Button
        variant="default"
        leftSection={<Download size={16} />}
        loading={save.isPending}
        onClick={() => save.mutate()}
      >
        Export CSV
      </Button>
    </>
  );
  return (
    <Page title="Usage" intro="What models were asked and what it cost. Days are in UTC." actions={actions}>
      <Problem error={save.error} />
      <Loaded query={byDay}>
        {({ data }) =>
          data.length === 0 ? (
            <Empty
              title="No usage in this period"
              intro="Tokens and cost appear here once a model has answered a request."
            />
          ) : (
            <>
              <Totals rows={data} />
              <UsageChart days={days} rows={data} />
              <UsageTable path={path} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Totals({ rows }: { rows: UsageRow[] }): ReactNode {
  const { home } = useSession();
  const sum = (read: (row: UsageRow) => number): number => rows.reduce((total, row) => total + read(row), 0);
  const [unpriced, estimated] = [sum((row) => row.unpriced_requests), sum((row) => row.estimated_requests)];
  const figures = {
    Cost: dollars(sum((row) => row.cost_usd)),
    Requests: sum((row) => row.requests).toLocaleString(),
    'Input tokens': sum((row) => row.input_tokens).toLocaleString(),
    'Output tokens': sum((row) => row.output_tokens).toLocaleString(),
  };
  return (
    <>
      <SimpleGrid cols={{ base: 2, md: 4 }}>
        {Object.entries(figures).map(([label, value]) => (
          <Paper key={label} px="md" py="sm">
            <Text c="dimmed">{label}</Text>
            <Text fz={26} fw={600} lh={1.3}>
              {value}
            </Text>
          </Paper>
        ))}
      </SimpleGrid>
      {unpriced > 0 && (
        <Notice tone="info">
          The cost leaves out {plural(unpriced, 'request')} to models that had no price.{' '}
          <Anchor component={Link} to={`${home}/prices`} underline="always">
            Set a price
          </Anchor>{' '}
          for later ones.
        </Notice>
      )}
      {estimated > 0 && (
        <Notice tone="info">
          The tokens of {plural(estimated, 'request')} are estimated, since the answer was cut or came with no count.
        </Notice>
      )}
    </>
  );
}
