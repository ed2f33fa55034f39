import { Anchor, Text } from '@mantine/core';
import { mcpResourcePath, type Issuer, type McpSignIn } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAll } from '../api/queries';
import { send } from '../api/request';
import { useGatewayUrl } from '../api/use-gateway-url';
import { useSession } from '../session/session';
import { Confirm } from '../ui/confirm';
import { Copyable } from '../ui/copyable';
import type { Column } from '../ui/data-table';
import { Notice } from '../ui/notice';
import { Empty, Page, Panel } from '../ui/page';
import { Mono, Revealed } from '../ui/revealed';
import { Expiry, Time } from '../ui/time';
import { UserList } from '../ui/user-list';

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
  const { api, may } = useSession();
  const path = `${api}/mcp-sign-ins`;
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
  const signOut = (user: string): ReactNode => (
    <Confirm
      verb="Sign out"
      name={user}
      consequence="All their clients are signed out at once. They can sign in again, unless the issuer refuses them."
      act={() => send('DELETE', `${path}?${new URLSearchParams({ user })}`)}
    />
  );

  return (
    <Page title="Clients" intro="The users who have signed in from an MCP client, such as Claude, Cursor or VS Code.">
      <ClientAddress />
      <UserList
        label="Sign-ins"
        path={path}
        columns={may('configure') ? [...COLUMNS, revoke] : COLUMNS}
        empty={<Empty title="Nobody is signed in" intro="A user appears here once their client has connected." />}
        forUser={may('configure') ? signOut : undefined}
      />
    </Page>
  );
}

function ClientAddress(): ReactNode {
  const { api, home, tenant } = useSession();
  const gatewayUrl = useGatewayUrl();
  const issuers = useAll<Issuer>(`${api}/issuers`).data?.data;
  return (
    <Panel title="Connect a client" intro="It needs only this URL. Its user then signs in with your identity provider.">
      {gatewayUrl && <Copyable label="The URL to give a client" text={gatewayUrl + mcpResourcePath(tenant, null)} />}
      {issuers?.every(({ client_id }) => client_id === null) && (
        <Notice tone="info">
          Nobody can sign in yet. That takes an{' '}
          <Anchor component={Link} to={`${home}/issuers`} underline="always">
            issuer
          </Anchor>{' '}
          with a client ID.
        </Notice>
      )}
    </Panel>
  );
}
