import { Anchor, Text } from '@mantine/core';
import type { CallFilter, Overview, Source } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAll } from '../api/queries';
import { useSession } from '../session/session';
import { duration } from '../text/format';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded } from '../ui/loaded';
import { Panel } from '../ui/page';
import { ToolName } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { Time } from '../ui/time';
import { useCallsLink } from './use-calls-link';

type Tool = Overview['slowest'][number];
type Seen = Overview['sources'][number];

const SHOWN_TOOLS = 5;

function TopTools({
  title,
  none,
  tools,
  columns,
  linkTo,
}: {
  title: string;
  none: string;
  tools: Tool[];
  columns: Column<Tool>[];
  linkTo: (filter: CallFilter) => string;
}): ReactNode {
  const link = ({ source, tool }: Tool): ReactNode => (
    <Anchor component={Link} to={linkTo({ source, tool })}>
      <ToolName of={{ source, tool }} />
    </Anchor>
  );
  return (
    <Panel title={title}>
      {tools.length === 0 ? (
        <Text c="dimmed">{none}</Text>
      ) : (
        <DataTable
          label={title}
          rows={tools.slice(0, SHOWN_TOOLS)}
          columns={[{ title: 'Tool', cell: link }, ...columns]}
          idOf={({ source, tool }) => `${source}/${tool}`}
          minWidth={0}
        />
      )}
    </Panel>
  );
}

export function SlowestTools({ overview }: { overview: Overview }): ReactNode {
  const linkTo = useCallsLink(overview);
  const columns: Column<Tool>[] = [
    { title: 'Mean', kind: 'figure', cell: ({ mean_ms }) => duration(mean_ms) },
    { title: 'Longest', kind: 'figure', cell: ({ max_ms }) => duration(max_ms) },
  ];
  return (
    <TopTools
      title="Slowest tools"
      none="No call has ended in this period."
      tools={overview.slowest}
      linkTo={linkTo}
      columns={columns}
    />
  );
}

export function FailingTools({ overview }: { overview: Overview }): ReactNode {
  const linkTo = useCallsLink(overview);
  const columns: Column<Tool>[] = [
    { title: 'Failures', kind: 'figure', cell: ({ failures }) => failures.toLocaleString() },
    { title: 'Calls', kind: 'figure', cell: ({ calls }) => calls.toLocaleString() },
  ];
  return (
    <TopTools
      title="Most failing tools"
      none="No call failed in this period."
      tools={overview.failing}
      linkTo={(filter) => linkTo({ ...filter, outcome: 'failure' })}
      columns={columns}
    />
  );
}

function health(seen: Seen | undefined): ReactNode {
  if (!seen) return <Tag>no calls</Tag>;
  if (seen.running === seen.calls) return <Tag tone="info">running</Tag>;
  if (seen.last_outcome === 'failed' || seen.last_outcome === 'unknown')
    return <Tag tone="bad">last call unanswered</Tag>;
  return seen.failures > 0 ? <Tag tone="wait">answering again</Tag> : <Tag tone="good">answering</Tag>;
}

export function SourceHealth({ seen }: { seen: Seen[] }): ReactNode {
  const sources = useAll<Source>(`${useSession().api}/sources`);
  return (
    <Panel title="Source health">
      <Loaded query={sources}>
        {({ data }) => <HealthTable seen={seen} registered={data.map(({ label }) => label)} />}
      </Loaded>
    </Panel>
  );
}

function HealthTable({ seen, registered }: { seen: Seen[]; registered: string[] }): ReactNode {
  const { home } = useSession();
  const labels = new Set([...seen.map(({ source }) => source), ...registered]);
  const rows = [...labels].map((label) => ({ label, figures: seen.find(({ source }) => source === label) }));
  const name = (label: string): ReactNode =>
    registered.includes(label) ? (
      <Anchor component={Link} to={`${home}/sources/${label}`}>
        {label}
      </Anchor>
    ) : (
      `${label} (not registered)`
    );
  if (rows.length === 0) return <Text c="dimmed">There is no source yet. An operator can add one under Sources.</Text>;
  return (
    <DataTable
      label="Source health"
      rows={rows}
      idOf={({ label }) => label}
      columns={[
        { title: 'Source', cell: ({ label }) => name(label) },
        { title: 'State', cell: ({ figures }) => health(figures) },
        { title: 'Last call', cell: ({ figures }) => figures && <Time of={figures.last_time} /> },
        { title: 'Calls sent', kind: 'figure', cell: ({ figures }) => (figures?.calls ?? 0).toLocaleString() },
        { title: 'Unanswered', kind: 'figure', cell: ({ figures }) => (figures?.failures ?? 0).toLocaleString() },
      ]}
    />
  );
}
