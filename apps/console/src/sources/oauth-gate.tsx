import { Anchor, Button } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { OAuthConnection, OAuthStatus } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, queryClient, useRead } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { Confirm } from '../ui/confirm';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { Notice, Problem } from '../ui/notice';
import { Panel } from '../ui/page';
import { Tag } from '../ui/tag';

/** The source's authorization server chose the address, so only a web page is opened. */
async function askConsent(path: string): Promise<string> {
  const { authorization_url: url } = await send<OAuthConnection>('POST', `${path}/oauth/connect`);
  if (!/^https?:\/\//i.test(url)) throw new Error('The authorization server gave an address that is not a web page.');
  window.open(url, '_blank', 'noopener,noreferrer');
  return url;
}

/** The state of a source's grant. Its children, which need the grant, wait for consent. */
export function OAuthGate({ path, children }: { path: string; children: ReactNode }): ReactNode {
  const mayChange = useSession().may('configure');
  const connect = useMutation({ mutationFn: () => askConsent(path) });
  const grant = useRead<OAuthStatus>(`${path}/oauth`, { refetchInterval: connect.isSuccess && LIVE_MS });
  useDidUpdate(() => {
    if (!connect.isSuccess) return;
    connect.reset();
    void queryClient.invalidateQueries();
  }, [grant.data]);

  return (
    <Loaded query={grant}>
      {({ status, grant_type, issuer, scope, missing_scope, redirect_uri }) => {
        const connected = status === 'connected';
        const byConsent = grant_type === 'authorization_code';
        const actions = mayChange && byConsent && (
          <>
            <Button
              variant={connected ? 'default' : 'filled'}
              loading={connect.isPending}
              onClick={() => connect.mutate()}
            >
              {connected ? 'Connect again' : 'Connect'}
            </Button>
            {connected && (
              <Confirm
                verb="Disconnect"
                name="OAuth"
                consequence="The tokens are destroyed. Calls fail until someone connects again."
                act={() => send('DELETE', `${path}/oauth`)}
              />
            )}
          </>
        );
        const waits = byConsent && !connected;
        return (
          <>
            <Panel
              title="OAuth"
              intro={waits && 'Its tools can be listed once an operator has connected it.'}
              actions={actions}
            >
              <Facts
                of={{
                  Status: <Tag tone={connected ? 'good' : waits ? 'wait' : 'idle'}>{status.replace('_', ' ')}</Tag>,
                  Issuer: issuer,
                  Scope: scope,
                  'Connect again for': missing_scope,
                  'Redirect URI': redirect_uri,
                }}
              />
              <Problem error={connect.error} />
              {connect.data && (
                <Notice tone="info">
                  Give consent in the new tab. If none opened,{' '}
                  <Anchor href={connect.data} target="_blank" rel="noopener noreferrer" underline="always">
                    open the consent page
                  </Anchor>
                  .
                </Notice>
              )}
            </Panel>
            {!waits && children}
          </>
        );
      }}
    </Loaded>
  );
}
