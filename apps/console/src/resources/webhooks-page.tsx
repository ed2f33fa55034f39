import type { Webhook, WebhookEvent } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useField } from '../form/draft';
import { ChecksField, SecretField, SwitchField, TextField } from '../form/fields';
import { AddressNotice } from '../session/address-notice';
import { useSession } from '../session/session';
import { CopyButton } from '../ui/copyable';
import { Mono } from '../ui/revealed';
import { Delivery } from './delivery';
import { ResourcePage } from './resource-page';

const EVENTS: WebhookEvent[] = [
  'approval.requested',
  'approval.decided',
  'tool.changed',
  'budget.warning',
  'budget.exceeded',
];

const newSecret = (): string => `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;

function NewSecretField(): ReactNode {
  const { value } = useField<string>('secret');
  return (
    <TextField
      name="secret"
      label="Signing secret"
      description="Copy it to the receiver now. It is not shown again."
      classNames={{ input: 'mono' }}
      inputContainer={(input) => (
        <div className="with-button">
          {input}
          <CopyButton text={value ?? ''} />
        </div>
      )}
      required
    />
  );
}

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && <TextField name="name" label="Name" placeholder="on-call" required data-autofocus />}
    <TextField name="url" label="URL" placeholder="https://example.com/hooks/toolgate" required />
    {isNew ? (
      <NewSecretField />
    ) : (
      <SecretField
        name="secret"
        label="Signing secret"
        description="After a change, the old one signs too for 24 hours."
        required
      />
    )}
    <ChecksField name="events" label="Events" options={EVENTS} />
    {!isNew && (
      <SwitchField name="enabled" label="Send events" description="A receiver that answers 410 turns this off." />
    )}
  </>
);

export function WebhooksPage(): ReactNode {
  const { api, may } = useSession();
  const path = `${api}/webhooks`;
  return (
    <ResourcePage<Webhook>
      title="Webhooks"
      noun="webhook"
      intro="Tell your own systems of held calls, changed tools and budgets that run out."
      advice="Add one to tell your approvers when a call waits for them."
      notice={<AddressNotice />}
      path={path}
      mayChange={may('configure')}
      columns={[
        { title: 'URL', cell: ({ url }) => <Mono text={url} /> },
        { title: 'Events', cell: ({ events }) => (new Set(events).size === EVENTS.length ? 'All' : events.join(', ')) },
        { title: 'Delivery', cell: ({ name, enabled }) => <Delivery path={`${path}/${name}`} off={!enabled} /> },
      ]}
      blank={() => ({ secret: newSecret(), events: EVENTS })}
      fields={fields}
      testPassed="The receiver has the test event."
      removal={{ verb: 'Delete', consequence: 'Its secret is destroyed, and events that wait for it are not sent.' }}
    />
  );
}
