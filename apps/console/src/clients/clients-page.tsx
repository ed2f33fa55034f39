import { Group, Paper, Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { mcpResourcePath, type ConsoleSettings, type McpSignIn } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { usePages, useRead } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { Confirm } from '../ui/confirm';
import { Copyable } from '../ui/copyable';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded, ShowOlder } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { Mono, Revealed } from '../ui/revealed';
import { Expiry, Time } from '../ui/time';

const CONSEQUENCE = 'Its tokens stop working at once. The user can sign in again, unless the issuer refuses them.';

function Lines({ first, second }: { first: string; second: string }): ReactNode {
  return (
    <>
      <b>
        <Revealed text={first} />
      </b>
      <Text c="dimmed" size="xs" style={{ overflowWrap: 'anywhere' }}>
        <Revealed text={second} />
      </Text>
    </>
  );
}

const COLUMNS: Column<McpSignIn>[] = [
  { title: 'User', cell: ({ user, issuer }) => <Lines first={user} second={issuer} /> },
  { title: 'Client', cell: (row) => <Lines first={row.client_name} second={row.client_url ?? row.redirect_uri} /> },
  { title: 'Good for', cell: ({ resource }) => (resource ? <Mono text={resource} /> : 'Every MCP URL') },
  { title: 'Signed in', cell: ({ created_at }) => <Time of={created_at} /> },
  { title: 'Refreshed', cell: ({ refreshed_at }) => <Time of={refreshed_at} /> },
  { title: 'Expires', cell: ({ expires_at }) => <Expiry of={expires_at} /> },
];

export function ClientsPage(): ReactNode {
  const { api, tenant, may } = useSession();
  const path = `${api}/mcp-sign-ins`;
  const [typed, setTyped] = useState('');
  const [user] = useDebouncedValue(typed.trim(), 300);
  const signIns = usePages<McpSignIn>(path, user ? { user } : {});
  const gatewayUrl = useRead<ConsoleSettings>('/console').data?.gateway_url;
  const revoke: Column<McpSignIn> = {
    title: 'Actions',
    kind: 'actions',
    cell: (row) => (
      <Confirm
        verb="Revoke"
        size="xs"
        name={`${row.client_name} of ${row.user}`}
        consequence={CONSEQUENCE}
        act={() => send('DELETE', `${path}/${row.id}`)}
      />
    ),
  };
  const advice = 'Give an issuer a client ID, and people can connect Claude, Cursor or VS Code with the URL alone.';

  return (
    <Page title="Clients" intro="Who is signed in with which MCP client.">
      {gatewayUrl && <Copyable label="The URL to give a client" text={gatewayUrl + mcpResourcePath(tenant, null)} />}
      <Group align="flex-end">
        <TextInput label="User" value={typed} onChange={(event) => setTyped(event.target.value)} />
        {may('configure') && user && Boolean(signIns.data?.length) && (
          <Confirm
            verb="Sign out"
            name={user}
            consequence="All their clients are signed out at once. They can sign in again, unless the issuer refuses them."
            act={() => send('DELETE', `${path}?${new URLSearchParams({ user })}`)}
          />
        )}
      </Group>
      <Loaded query={signIns}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty
              title="Nobody is signed in"
              intro={user ? "Enter the user's whole name, as the log has it." : advice}
            />
          ) : (
            <Paper>
              <DataTable
                label="Sign-ins"
                rows={rows}
                idOf={({ id }) => id}
                columns={may('configure') ? [...COLUMNS, revoke] : COLUMNS}
              />
            </Paper>
          )
        }
      </Loaded>
      <ShowOlder query={signIns} />
    </Page>
  );
}
