import type { Webhook, WebhookEvent } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { ChecksField, SecretField, TextField } from '../form/fields';
import { useSession } from '../session/session';
import { Mono } from '../ui/revealed';
import { ResourcePage } from './resource-page';

const EVENTS: WebhookEvent[] = [
  'approval.requested',
  'approval.decided',
  'tool.changed',
  'budget.warning',
  'budget.exceeded',
];

const newSecret = (): string => `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && <TextField name="name" label="Name" placeholder="on-call" required data-autofocus />}
    <TextField name="url" label="URL" placeholder="https://example.com/hooks/toolgate" required />
    {isNew ? (
      <TextField
        name="secret"
        label="Signing secret"
        description="Copy it to the receiver now. It is not shown again."
        classNames={{ input: 'mono' }}
        required
      />
    ) : (
      <SecretField name="secret" label="Signing secret" required />
    )}
    <ChecksField name="events" label="Events" options={EVENTS} />
  </>
);

export function WebhooksPage(): ReactNode {
  const { api, may } = useSession();
  return (
    <ResourcePage<Webhook>
      title="Webhooks"
      noun="webhook"
      intro="Signed notices of approvals, changed tools and budgets."
      advice="Add one to tell your approvers when a call waits for them."
      path={`${api}/webhooks`}
      mayChange={may('configure')}
      columns={[
        { title: 'URL', cell: ({ url }) => <Mono text={url} /> },
        { title: 'Events', cell: ({ events }) => events.join(', ') },
      ]}
      blank={() => ({ secret: newSecret(), events: EVENTS })}
      fields={fields}
      removal={{ verb: 'Delete', consequence: 'Its secret is destroyed, and it gets no further notices.' }}
    />
  );
}
