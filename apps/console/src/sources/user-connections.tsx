import type { UserConnection } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { Confirm } from '../ui/confirm';
import type { Column } from '../ui/data-table';
import { Empty } from '../ui/page';
import { Revealed } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { Time } from '../ui/time';
import { UserList } from '../ui/user-list';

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
    <UserList
      label="Connections"
      path={`${api}/connections`}
      filters={{ source: label }}
      columns={may('configure') ? [...COLUMNS, revoke] : COLUMNS}
      empty={
        <Empty title="No connections yet" intro="A user is given a link to connect when they first need this source." />
      }
    />
  );
}
