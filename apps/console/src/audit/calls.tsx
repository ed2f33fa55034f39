import { Anchor, Drawer, Paper } from '@mantine/core';
import type { CallRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { usePages } from '../api/queries';
import { useSession } from '../session/session';
import { cut, duration } from '../text/format';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded, ShowOlder } from '../ui/loaded';
import { Empty } from '../ui/page';
import { Mono, Revealed, ToolName } from '../ui/revealed';
import { shownOutcome, Status, Tag } from '../ui/tag';
import { Time } from '../ui/time';
import { argumentsLine } from './arguments-text';
import { CallDetail } from './call-detail';
import { CallFilters, filtersIn, isReversed, type Filters } from './call-filters';

export function Calls(): ReactNode {
  const [params, setParams] = useSearchParams();
  const filters = filtersIn(params);
  const calls = usePages<CallRecord>(`${useSession().api}/calls`, filters, { enabled: !isReversed(filters) });
  const opened = params.get('call');

  const search = (next: Filters): void => {
    if (JSON.stringify(next) === JSON.stringify(filters)) void calls.refetch();
    else setParams(next);
  };
  const columns: Column<CallRecord>[] = [
    { title: 'Time', cell: ({ time }) => <Time of={time} /> },
    {
      title: 'Call',
      cell: (call) => (
        <>
          <Anchor
            component={Link}
            to={`?${new URLSearchParams({ ...filters, call: call.id })}`}
            preventScrollReset
            display="block"
            fw={600}
          >
            <ToolName of={call} />
          </Anchor>
          <Mono text={argumentsLine(call)} />
        </>
      ),
    },
    {
      title: 'User',
      cell: ({ user, user_verified }) => (
        <>
          <Revealed text={cut(user ?? '', 40)} /> {user_verified && <Tag tone="good">verified</Tag>}
        </>
      ),
    },
    { title: 'Key', cell: ({ key }) => key },
    { title: 'Decision', cell: ({ decision }) => <Status of={decision} /> },
    { title: 'Outcome', cell: (call) => <Status of={shownOutcome(call)} /> },
    { title: 'Took', kind: 'figure', cell: ({ duration_ms }) => duration(duration_ms) },
  ];

  return (
    <>
      <CallFilters key={JSON.stringify(filters)} filters={filters} onChange={search} />
      {!isReversed(filters) && (
        <Loaded query={calls}>
          {(rows) =>
            rows.length > 0 ? (
              <Paper>
                <DataTable label="Calls" rows={rows} columns={columns} idOf={({ id }) => id} minWidth={760} />
              </Paper>
            ) : Object.keys(filters).length > 0 ? (
              <Empty
                title="No call matches"
                intro="A filter must match a whole value, with its case. Try fewer filters."
              />
            ) : (
              <Empty
                title="No calls yet"
                intro="Each tool call through the gateway is recorded here. An operator can make one in the playground."
              />
            )
          }
        </Loaded>
      )}
      <ShowOlder query={calls} />
      <Drawer opened={opened !== null} onClose={() => setParams(filters, { preventScrollReset: true })} title="Call">
        {opened !== null && <CallDetail id={opened} />}
      </Drawer>
    </>
  );
}
