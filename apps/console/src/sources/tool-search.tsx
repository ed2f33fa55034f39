import { Anchor, Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { FoundTool, FoundTools } from '@toolgate/contracts';
import { Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useRead } from '../api/queries';
import { useSession } from '../session/session';
import { cut } from '../text/format';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Panel } from '../ui/page';
import { Revealed, ToolName } from '../ui/revealed';

const TYPING_PAUSE_MS = 250;

const columns: Column<FoundTool>[] = [
  {
    title: 'Tool',
    cell: ({ source, name }) => (
      <Anchor component={Link} to={source} fw={600}>
        <ToolName of={{ source, tool: name }} />
      </Anchor>
    ),
  },
  { title: 'Description', cell: ({ description }) => <Revealed text={cut(description, 200)} /> },
];

export function ToolSearch(): ReactNode {
  const [typed, setTyped] = useState('');
  const [query] = useDebouncedValue(typed.trim(), TYPING_PAUSE_MS);
  return (
    <Panel
      title="Search tools"
      intro="Try the search that a model uses to find tools among all sources. A model gets the first five matches."
    >
      <TextInput
        type="search"
        aria-label="Search tools"
        placeholder="refund a payment"
        leftSection={<Search size={16} />}
        maxLength={2000}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      {query !== '' && <Matches query={query} />}
    </Panel>
  );
}

function Matches({ query }: { query: string }): ReactNode {
  const found = useRead<FoundTools>(`${useSession().api}/tools?${new URLSearchParams({ query })}`);
  return (
    <Loaded query={found} waiting="Searching…">
      {({ data, warnings }) => (
        <>
          {warnings.map((warning) => (
            <Notice key={warning} tone="wait">
              <Revealed text={warning} />
            </Notice>
          ))}
          {data.length === 0 ? (
            <Text c="dimmed" role="status">
              No visible tool matches. Try other words.
            </Text>
          ) : (
            <DataTable label="Matches" rows={data} columns={columns} idOf={({ source, name }) => `${source}/${name}`} />
          )}
        </>
      )}
    </Loaded>
  );
}
