import { Group, Paper, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { usePages } from '../api/queries';
import { DataTable, type Column } from './data-table';
import { Loaded, ShowOlder } from './loaded';
import { Empty } from './page';

const TYPING_PAUSE_MS = 300;

interface Props<Row> {
  label: string;
  path: string;
  filters?: Record<string, string>;
  columns: Column<Row>[];
  /** Shown while no user has a row. */
  empty: ReactNode;
  /** What can be done to all the rows of the user who was found. */
  forUser?: (user: string) => ReactNode;
}

/** A long list of what belongs to users, in which one user can be looked up. */
export function UserList<Row extends { id: string }>(props: Props<Row>): ReactNode {
  const { label, path, filters, columns, empty, forUser } = props;
  const [typed, setTyped] = useState('');
  const [user] = useDebouncedValue(typed.trim(), TYPING_PAUSE_MS);
  const pages = usePages<Row>(path, { ...filters, ...(user && { user }) });
  if (pages.data?.length === 0 && !pages.error && user === '' && typed === '') return empty;
  return (
    <>
      <Group gap="xs">
        <TextInput
          type="search"
          aria-label="User"
          placeholder="Find a user by their whole name"
          leftSection={<Search size={16} />}
          w={320}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        {user && Boolean(pages.data?.length) && forUser?.(user)}
      </Group>
      <Loaded query={pages}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No user matches" intro="Enter the user's whole name, as the log has it." />
          ) : (
            <Paper>
              <DataTable label={label} rows={rows} columns={columns} idOf={({ id }) => id} />
            </Paper>
          )
        }
      </Loaded>
      <ShowOlder query={pages} label="Show more" />
    </>
  );
}
