import { SLACK_ACTIONS_PATH, type SlackChannel } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { LimitField, SecretField, TextField } from '../form/fields';
import { More } from '../form/form';
import { ResourcePage } from '../resources/resource-page';
import { useSession } from '../session/session';
import { Copyable } from '../ui/copyable';
import type { Column } from '../ui/data-table';
import { Mono } from '../ui/revealed';
import { TestButton } from '../ui/test-button';
import { SlackUsersField } from './slack-users-field';

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && <TextField name="name" label="Name" placeholder="finance" required data-autofocus />}
    <TextField name="team_id" label="Workspace ID" placeholder="T0123ABCD" required />
    <TextField
      name="channel_id"
      label="Channel ID"
      description="Everyone in the channel can read the arguments of held calls. Invite the app to it."
      placeholder="C0123ABCD"
      required
    />
    <SecretField name="bot_token" label="Bot token" description="It needs the scope chat:write." required />
    <SecretField name="signing_secret" label="Signing secret" required />
    <SlackUsersField />
    <LimitField name="groups" of="phrases" all="Post every held call" label="Only calls that need these groups" />
    <More label="Another Slack">
      <TextField name="api_url" label="API URL" placeholder="https://slack.com/api" />
    </More>
  </>
);

export function SlackPage(): ReactNode {
  const { api, may } = useSession();
  const path = `${api}/slack-channels`;
  const test: Column<SlackChannel> = {
    title: 'Test',
    cell: ({ name }) => <TestButton path={path} name={name} passed="A test message is in the channel." />,
  };
  return (
    <ResourcePage<SlackChannel>
      title="Slack"
      noun="channel"
      intro="Channels in which members approve or reject held calls. Only an admin can change them."
      advice="Make a Slack app, give it the request URL below, and add a channel."
      addedBy="An admin"
      path={path}
      mayChange={may('administer')}
      columns={[
        { title: 'Channel', cell: ({ channel_id }) => <Mono text={channel_id} /> },
        { title: 'Calls', cell: ({ groups }) => (groups ? `For ${groups.join(', ') || 'no group'}` : 'All') },
        { title: 'Users', cell: ({ users }) => Object.keys(users).length },
        ...(may('administer') ? [test] : []),
      ]}
      blank={() => ({})}
      fields={fields}
      removal={{
        verb: 'Delete',
        consequence: 'Its secrets are destroyed, and the buttons of its messages stop working.',
      }}
    >
      <Copyable label="Request URL, under Interactivity in the Slack app" text={location.origin + SLACK_ACTIONS_PATH} />
    </ResourcePage>
  );
}
