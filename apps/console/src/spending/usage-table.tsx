import { SegmentedControl, Text } from '@mantine/core';
import type { UsageGroup, UsageRow } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { LIVE_MS, useRead } from '../api/queries';
import { dollars } from '../text/format';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded } from '../ui/loaded';
import { Panel } from '../ui/page';
import { Mono } from '../ui/revealed';

const MAX_ROWS = 100;
const GROUPS: Record<UsageGroup, string> = {
  key: 'Key',
  user: 'User',
  model: 'Model',
  provider: 'Provider',
  day: 'Day',
};

const figure = (title: string, of: (row: UsageRow) => number): Column<UsageRow> => ({
  title,
  kind: 'figure',
  cell: (row) => of(row).toLocaleString(),
});

const FIGURES: Column<UsageRow>[] = [
  figure('Requests', (row) => row.requests),
  figure('Input', (row) => row.input_tokens),
  figure('Of that, cached', (row) => row.cache_read_tokens),
  figure('Output', (row) => row.output_tokens),
  figure('Of that, reasoning', (row) => row.reasoning_tokens),
  {
    title: 'Cost',
    kind: 'figure',
    cell: (row) => (row.unpriced_requests === row.requests ? 'No price' : dollars(row.cost_usd)),
  },
];

/** `path` is that of the usage, with its period. */
export function UsageTable({ path }: { path: string }): ReactNode {
  const [group, setGroup] = useState<UsageGroup>('key');
  const usage = useRead<{ data: UsageRow[] }>(`${path}&group_by=${group}&limit=${MAX_ROWS}`, {
    refetchInterval: 10 * LIVE_MS,
  });
  const choices = Object.entries(GROUPS).map(([value, label]) => ({ value: value as UsageGroup, label }));
  const name: Column<UsageRow> = { title: GROUPS[group], cell: ({ key }) => (key ? <Mono text={key} /> : 'None') };
  return (
    <Panel
      title="Breakdown"
      actions={<SegmentedControl aria-label="Group by" size="xs" data={choices} value={group} onChange={setGroup} />}
    >
      <Loaded query={usage}>
        {({ data }) => (
          <>
            <DataTable label="Usage" rows={data} idOf={({ key }) => key ?? ''} columns={[name, ...FIGURES]} />
            {data.length === MAX_ROWS && (
              <Text c="dimmed">These are the {MAX_ROWS} that cost most. The export has all.</Text>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}
