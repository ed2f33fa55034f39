import { Text } from '@mantine/core';
import type { MemberSession } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll } from '../api/queries';
import { send } from '../api/request';
import { RoleTags } from '../resources/role-tags';
import { Confirm } from '../ui/confirm';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded } from '../ui/loaded';
import { Panel } from '../ui/page';
import { Mono, Revealed } from '../ui/revealed';
import { Time } from '../ui/time';

const COLUMNS: Column<MemberSession>[] = [
  { title: 'Name', cell: ({ name }) => <Revealed text={name} /> },
  { title: 'Member ID', cell: ({ member_id }) => <Mono text={member_id} /> },
  { title: 'Roles', cell: ({ grants }) => <RoleTags grants={grants} /> },
  { title: 'Signed in', cell: ({ created_at }) => <Time of={created_at} /> },
  { title: 'Expires', cell: ({ expires_at }) => <Time of={expires_at} /> },
  {
    title: 'Actions',
    kind: 'actions',
    cell: ({ member_id, name }) => (
      <Confirm
        verb="Sign out"
        name={name}
        size="xs"
        consequence="All their sessions end at once. They can sign in again while one of their groups has a role."
        act={() => send('DELETE', `/sign-in/sessions/${member_id}`)}
      />
    ),
  },
];

export function SessionsPanel(): ReactNode {
  return (
    <Panel title="Sessions" intro="A session keeps the groups that its member had on signing in.">
      <Loaded query={useAll<MemberSession>('/sign-in/sessions')}>
        {({ data }) =>
          data.length === 0 ? (
            <Text c="dimmed">Nobody is signed in.</Text>
          ) : (
            <DataTable
              label="Sessions"
              rows={data.toSorted((a, b) => b.created_at.localeCompare(a.created_at))}
              columns={COLUMNS}
              idOf={({ id }) => id}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}
