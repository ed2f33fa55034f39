import { Button } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { OAuthConnection, OAuthStatus } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { useChange, useRead } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { Confirm } from '../ui/confirm';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { Notice, Problem } from '../ui/notice';
import { Panel } from '../ui/page';
import { Tag } from '../ui/tag';

const OWN_ACCOUNT = 'Each user connects their own account. Connect yours to list the tools here; no call uses it.';

/**
 * Leaves for the consent page in this tab, which is the one that is signed in. The source's authorization server chose
 * the address, so only a web page is opened.
 */
async function askConsent(path: string): Promise<void> {
  const body = { return_url: location.origin + location.pathname };
  const { authorization_url: url } = await send<OAuthConnection>('POST', `${path}/oauth/connect`, { body });
  if (!/^https?:\/\//i.test(url)) throw new Error('The authorization server gave an address that is not a web page.');
  location.assign(url);
}

/**
 * Asks the member to confirm a consent. It is never automatic, since anyone who has consented could send a member a
 * link that holds their own confirmation.
 */
function ConfirmConsent({ path, perUser }: { path: string; perUser: boolean }): ReactNode {
  const confirmation = new URLSearchParams(useLocation().hash.slice(1)).get('confirmation');
  const navigate = useNavigate();
  const dismiss = async (): Promise<void> => navigate({ hash: '' }, { replace: true });
  const confirm = useChange(
    () => send('POST', `${path}/oauth/confirm`, { body: { confirmation } }).then(dismiss),
    'Connected.',
  );
  if (!confirmation) return null;
  const actions = (
    <>
      <Button loading={confirm.isPending} onClick={() => confirm.mutate()}>
        Confirm connection
      </Button>
      <Button variant="default" onClick={() => void dismiss()}>
        Cancel
      </Button>
    </>
  );
  return (
    <>
      <Notice tone="wait" action={actions}>
        Confirm only if you gave consent yourself just now.{' '}
        {perUser ? 'That account only lists the tools for you.' : 'Every call to this source will use that account.'}
      </Notice>
      <Problem error={confirm.error} />
    </>
  );
}

/** Shows a source's OAuth status. The children need its tokens, so they are hidden while consent is missing. */
export function OAuthPanel({ path, children }: { path: string; children: ReactNode }): ReactNode {
  const mayChange = useSession().may('configure');
  const connect = useMutation({ mutationFn: () => askConsent(path) });
  const grant = useRead<OAuthStatus>(`${path}/oauth`);

  return (
    <Loaded query={grant}>
      {({ status, grant_type, per_user, issuer, bound_issuer, scope, missing_scope, ...uris }) => {
        if (per_user && grant_type !== 'authorization_code') return children;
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
                consequence={
                  per_user
                    ? 'Your own tokens are destroyed. Users stay connected.'
                    : 'The tokens are destroyed. Calls fail until someone connects again.'
                }
                act={() => send('DELETE', `${path}/oauth`)}
              />
            )}
          </>
        );
        const waits = byConsent && !connected;
        return (
          <>
            {mayChange && <ConfirmConsent path={path} perUser={per_user} />}
            <Panel
              title="OAuth"
              intro={per_user ? OWN_ACCOUNT : waits && 'Its tools can be listed once an operator has connected it.'}
              actions={actions}
            >
              <Facts
                of={{
                  Status: <Tag tone={connected ? 'good' : waits ? 'wait' : 'idle'}>{status.replace('_', ' ')}</Tag>,
                  Issuer: issuer,
                  'Secret bound to': bound_issuer,
                  Scope: scope,
                  'Connect again for': missing_scope,
                  'Redirect URI': uris.redirect_uri,
                  'Redirect URI for users': uris.user_redirect_uri,
                }}
              />
              <Problem error={connect.error} />
            </Panel>
            {!waits && children}
          </>
        );
      }}
    </Loaded>
  );
}
