import { SLACK_ACTIONS_PATH, type SlackChannel } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { PATH_PREFIX } from '../api/path-prefix';
import { LimitField, SecretField, TextField } from '../form/fields';
import { More } from '../form/form';
import { Delivery } from '../resources/delivery';
import { ResourcePage } from '../resources/resource-page';
import { AddressNotice } from '../session/address-notice';
import { useSession } from '../session/session';
import { Copyable } from '../ui/copyable';
import { Panel } from '../ui/page';
import { Mono } from '../ui/revealed';
import { Tag } from '../ui/tag';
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
  return (
    <ResourcePage<SlackChannel>
      title="Slack"
      noun="channel"
      intro="Let approvers decide held calls in a Slack channel."
      advice="Make a Slack app, give it the request URL below, and add a channel."
      addedBy="An admin"
      notice={<AddressNotice />}
      path={path}
      mayChange={may('administer')}
      columns={[
        { title: 'Channel', cell: ({ channel_id }) => <Mono text={channel_id} /> },
        { title: 'Calls', cell: ({ groups }) => (groups ? `For ${groups.join(', ') || 'no group'}` : 'All') },
        { title: 'Users', cell: ({ users }) => Object.keys(users).length || <Tag tone="wait">nobody can vote</Tag> },
        { title: 'Delivery', cell: ({ name }) => <Delivery path={`${path}/${name}`} /> },
      ]}
      blank={() => ({})}
      fields={fields}
      testPassed="A test message is in the channel."
      removal={{
        verb: 'Delete',
        consequence: 'Its secrets are destroyed, and the buttons of its messages stop working.',
      }}
    >
      <Panel title="The Slack app" intro="It needs the bot scope chat:write, and this address under Interactivity.">
        <Copyable label="Request URL" text={location.origin + PATH_PREFIX + SLACK_ACTIONS_PATH} />
      </Panel>
    </ResourcePage>
  );
}
