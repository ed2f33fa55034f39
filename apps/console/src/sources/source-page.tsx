import { Button, Paper } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { Source, SourceCheck } from '@toolgate/contracts';
import { useEffect, type ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { useChange, useEditable } from '../api/queries';
import { send } from '../api/request';
import { releaseDrafts } from '../form/open-drafts';
import { StoredForm } from '../resources/editor';
import { useSession } from '../session/session';
import { duration } from '../text/format';
import { Confirm } from '../ui/confirm';
import { Loaded } from '../ui/loaded';
import { Notice, Problem } from '../ui/notice';
import { Page } from '../ui/page';
import { Mono, Revealed } from '../ui/revealed';
import { UrlTabs } from '../ui/url-tabs';
import { OAuthPanel } from './oauth-panel';
import { SourceFields } from './source-fields';
import { SourceItems } from './source-items';
import { SourceTools } from './source-tools';
import { SourceUses } from './source-uses';
import { UserConnections } from './user-connections';

export function SourcePage(): ReactNode {
  const { api, home, may } = useSession();
  const { label = '' } = useParams();
  const navigate = useNavigate();
  const path = `${api}/sources/${encodeURIComponent(label)}`;
  const source = useEditable<Source>(path);
  const check = useMutation({ mutationFn: () => send<SourceCheck>('POST', `${path}/check`) });
  const refresh = useChange(
    () => send('POST', `${path}/refresh`).then(check.reset),
    'Every gateway will list the tools again.',
  );
  // A check describes the settings that it was made with.
  useEffect(check.reset, [check.reset, path, source.data?.etag]);

  const remove = async (): Promise<void> => {
    await send('DELETE', path, { etag: source.data?.etag });
    releaseDrafts();
    await navigate(`${home}/sources`, { flushSync: true });
  };
  const actions = source.data && (
    <>
      <Button variant="default" loading={check.isPending} onClick={() => check.mutate()}>
        Check connection
      </Button>
      {may('configure') && (
        <>
          <Button variant="default" loading={refresh.isPending} onClick={() => refresh.mutate()}>
            Refresh tools
          </Button>
          <Confirm
            verb="Delete"
            name={label}
            consequence="Its credentials are destroyed and its waiting approvals expire. Requests that name it fail."
            act={remove}
          >
            <SourceUses label={label} />
          </Confirm>
        </>
      )}
    </>
  );
  const { url, command } = source.data?.value ?? {};

  return (
    <Page title={label} intro={source.data && <Mono text={url ?? `command ${command}`} />} actions={actions}>
      <Problem error={check.error ?? refresh.error} />
      {check.data && (
        <Notice tone={check.data.ok ? 'good' : 'bad'}>
          <b>
            {check.data.ok
              ? `Connected in ${duration(check.data.duration_ms)}.`
              : `The ${check.data.step} step failed.`}
          </b>{' '}
          <Revealed text={check.data.message} />
        </Notice>
      )}
      <Loaded key={path} query={source}>
        {(stored) => {
          const settings = (
            <Paper p="lg">
              <StoredForm path={path} stored={stored} readOnly={!may('configure')}>
                <SourceFields />
              </StoredForm>
            </Paper>
          );
          const { oauth } = stored.value;
          const listing = (list: ReactNode): ReactNode => (oauth ? <OAuthPanel path={path}>{list}</OAuthPanel> : list);
          const connections = { id: 'connections', label: 'Connections', content: <UserConnections label={label} /> };
          const items = (['resources', 'prompts'] as const).map((list) => ({
            id: list,
            label: list === 'resources' ? 'Resources' : 'Prompts',
            content: listing(<SourceItems key={list} path={path} source={stored} list={list} />),
          }));
          return (
            <UrlTabs
              tabs={[
                {
                  id: 'tools',
                  label: 'Tools',
                  content: listing(<SourceTools path={path} source={stored} />),
                },
                ...(stored.value.openapi ? [] : items),
                ...(oauth?.per_user && oauth.grant_type === 'authorization_code' ? [connections] : []),
                { id: 'settings', label: 'Settings', content: settings },
              ]}
            />
          );
        }}
      </Loaded>
    </Page>
  );
}
