import { Text } from '@mantine/core';
import type { CreatedKey, Key } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { SwitchField, TextField, TimeField } from '../form/fields';
import { More } from '../form/form';
import { PairsField } from '../form/rows';
import { useSession } from '../session/session';
import { Facts } from '../ui/facts';
import { Mono } from '../ui/revealed';
import { Expiry, Time } from '../ui/time';
import { NewKey } from './new-key';
import { REACH_COLUMNS, ReachFields } from './reach';
import { ResourcePage } from './resource-page';

/** A key of an earlier release has no prefix on record, so its id stands in. */
const markOf = ({ prefix, id }: Key): string => `${prefix ?? id.slice(0, 9)}…`;

const lastUse = ({ prefix, last_used_at }: Key): ReactNode =>
  last_used_at ? <Time of={last_used_at} /> : prefix ? 'Not yet' : 'Not known';

function about(key: Key): ReactNode {
  const { prefix, created_at } = key;
  const start = prefix && <Mono text={markOf(key)} />;
  return <Facts of={{ 'Starts with': start, Created: <Time of={created_at} />, 'Last used': lastUse(key) }} />;
}

export function KeysPage(): ReactNode {
  const { api, may } = useSession();
  const fields = (): ReactNode => (
    <>
      <TextField
        name="name"
        label="Name"
        description="Rules and the log use it. To rotate a key, give the new one the same name."
        placeholder="support-bot"
        required
        data-autofocus
      />
      <ReachFields />
      <SwitchField
        name="require_user_token"
        label="Needs a verified user"
        description="Refused without a user's token from one of the issuers."
      />
      <TimeField name="expires_at" label="Expires" description="Leave it empty for never." />
      <More label="Fix the context, whatever the app says">
        <TextField name="context.user" label="User" />
        <TextField name="context.call_source" label="Call source" />
        <TextField name="context.conversation" label="Conversation" />
        <PairsField name="context.metadata" label="Metadata" noun="pair" />
      </More>
    </>
  );
  return (
    <ResourcePage<Key>
      title="Keys"
      noun="key"
      intro="The secrets with which your apps call the gateway."
      advice="Add one for each app, so that rules and the log can tell them apart."
      path={`${api}/keys`}
      mayChange={may('configure')}
      besideName={(key) => (
        <Text c="dimmed" className="mono" style={{ whiteSpace: 'nowrap' }}>
          {markOf(key)}
        </Text>
      )}
      distinction={markOf}
      columns={[
        ...REACH_COLUMNS,
        { title: 'Created', cell: ({ created_at }) => <Time of={created_at} /> },
        { title: 'Last used', cell: lastUse },
        { title: 'Expires', cell: ({ expires_at }) => <Expiry of={expires_at} /> },
      ]}
      blank={() => ({})}
      fields={fields}
      reveal={(created) => <NewKey created={created as CreatedKey} />}
      removal={{
        verb: 'Revoke',
        consequence: 'Apps that use this key are refused at once, even in the middle of a run.',
        about,
      }}
    />
  );
}
