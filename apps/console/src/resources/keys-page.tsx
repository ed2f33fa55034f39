import type { CreatedKey, Key } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { ChecksField, LimitField, TextField, TimeField } from '../form/fields';
import { More } from '../form/form';
import { PairsField } from '../form/rows';
import { useSession } from '../session/session';
import { useSourceLabels } from '../sources/use-source-labels';
import { Mono } from '../ui/revealed';
import { Expiry, Time } from '../ui/time';
import { NewKey } from './new-key';
import { ResourcePage } from './resource-page';

export function KeysPage(): ReactNode {
  const { api, may } = useSession();
  const labels = useSourceLabels();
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
      <LimitField
        name="tools"
        all="May use every tool that policy allows"
        label="Tools"
        description="label/tool, with * as wildcard."
        data={labels.map((label) => `${label}/*`)}
      />
      {labels.length > 0 && (
        <ChecksField
          name="attach"
          label="Attached sources"
          description="Offered on its every request, so the app needs no change."
          options={labels}
        />
      )}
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
      intro="What apps present to the gateway."
      advice="Add one for each app, so that rules and the log can tell them apart."
      path={`${api}/keys`}
      mayChange={may('configure')}
      columns={[
        {
          title: 'Tools',
          cell: ({ tools }) => (tools?.length ? <Mono text={tools.join(', ')} /> : tools ? 'None' : 'All'),
        },
        { title: 'Attached', cell: ({ attach }) => attach.join(', ') || 'None' },
        { title: 'Created', cell: ({ created_at }) => <Time of={created_at} /> },
        { title: 'Expires', cell: ({ expires_at }) => <Expiry of={expires_at} /> },
      ]}
      blank={() => ({})}
      fields={fields}
      reveal={(created) => <NewKey created={created as CreatedKey} />}
      removal={{
        verb: 'Revoke',
        consequence: 'Apps that use this key are refused at once, even in the middle of a run.',
      }}
    />
  );
}
