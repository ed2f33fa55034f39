import { Button, Paper, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { UserConnection } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { usePages } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { Confirm } from '../ui/confirm';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded } from '../ui/loaded';
import { Empty } from '../ui/page';
import { Revealed } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { Time } from '../ui/time';

function knownBy({ issuer, key }: UserConnection): string {
  if (issuer !== null) return `Verified by ${issuer}`;
  return key === null ? 'A member, to list tools' : `Asserted by the key ${key}`;
}

const COLUMNS: Column<UserConnection>[] = [
  { title: 'User', cell: ({ user }) => <Revealed text={user} /> },
  { title: 'Known as', cell: (row) => <Revealed text={knownBy(row)} /> },
  { title: 'Status', cell: ({ status }) => <Tag tone={status === 'connected' ? 'good' : 'wait'}>{status}</Tag> },
  { title: 'Scope', cell: ({ scope }) => scope && <Revealed text={scope} /> },
  { title: 'Since', cell: ({ created_at }) => <Time of={created_at} /> },
];

/** The accounts that users have connected to one source. */
export function UserConnections({ label }: { label: string }): ReactNode {
  const { api, may } = useSession();
  const [typed, setTyped] = useState('');
  const [user] = useDebouncedValue(typed.trim(), 300);
  const connections = usePages<UserConnection>(`${api}/connections`, { source: label, ...(user && { user }) });
  const revoke: Column<UserConnection> = {
    title: 'Actions',
    kind: 'actions',
    cell: ({ id, user: name }) => (
      <Confirm
        verb="Revoke"
        name={name}
        size="xs"
        consequence="The tokens are destroyed. The user's next request is answered with a link to connect again."
        act={() => send('DELETE', `${api}/connections/${id}`)}
      />
    ),
  };
  return (
    <>
      <TextInput
        label="User"
        placeholder="The exact name"
        maw={320}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Loaded query={connections}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No connections" intro="A user is given a link to connect when they first need this source." />
          ) : (
            <Paper>
              <DataTable
                label="Connections"
                rows={rows}
                columns={may('configure') ? [...COLUMNS, revoke] : COLUMNS}
                idOf={({ id }) => id}
              />
            </Paper>
          )
        }
      </Loaded>
      {connections.hasNextPage && (
        <Button
          variant="default"
          mx="auto"
          loading={connections.isFetchingNextPage}
          onClick={() => void connections.fetchNextPage()}
        >
          Show more
        </Button>
      )}
    </>
  );
}
