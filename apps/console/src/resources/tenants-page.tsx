import { Anchor, Group, SimpleGrid } from '@mantine/core';
import type { TenantSummary } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { ListField, NumberField, SwitchField, TextField } from '../form/fields';
import { rememberTenant } from '../session/last-tenant';
import { useDeletedTenants } from '../session/use-access';
import { Panel } from '../ui/page';
import { Time } from '../ui/time';
import { ResourcePage } from './resource-page';

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && (
      <TextField
        name="name"
        label="Name"
        description="It cannot be changed, nor used again after deletion."
        required
        data-autofocus
      />
    )}
    <ListField
      name="egress"
      label="Egress"
      description="Where sources, providers, issuers and webhooks may be: public (https only), a host, host:port, *.suffix or a CIDR."
    />
    <ListField
      name="inline_egress"
      label="Inline egress"
      description="Where the servers that a request names by URL may be. Empty: nowhere."
    />
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      <NumberField
        name="limits.requests_per_key_per_minute"
        label="Requests a minute, for each key"
        placeholder="No limit"
      />
      <NumberField
        name="limits.calls_per_source_per_minute"
        label="Calls a minute, for each source"
        placeholder="No limit"
      />
      <NumberField name="limits.concurrent_runs" label="Runs at once" placeholder="No limit" />
      <NumberField name="retention_days" label="Days until payloads are erased" placeholder="Never" />
    </SimpleGrid>
    <SwitchField name="record_prompts" label="Record the last user message with each call" />
    <SwitchField name="legal_hold" label="Legal hold: stop retention, erasure and deletion" />
  </>
);

function logLink(name: string, text: string): ReactNode {
  return (
    <Anchor key={name} component={Link} to={`/t/${name}/audit`}>
      {text}
    </Anchor>
  );
}

export function TenantsPage(): ReactNode {
  const deleted = useDeletedTenants();
  return (
    <ResourcePage<TenantSummary>
      title="Tenants"
      noun="tenant"
      intro="Each has its own sources, rules, keys and log, and shares nothing with the others."
      advice="Add one for each team or environment."
      path="/tenants"
      mayChange
      columns={[
        { title: 'Created', cell: ({ created_at }) => <Time of={created_at} /> },
        { title: 'Log', cell: ({ name }) => logLink(name, 'Open the log') },
      ]}
      blank={() => ({ egress: ['public'], inline_egress: ['public'] })}
      fields={fields}
      onCreated={({ name }) => rememberTenant(name)}
      removal={{
        verb: 'Delete',
        consequence:
          'Its keys and roles are revoked and its secrets destroyed. Its auditors can still read its log. Its name cannot be used again.',
        mustTypeName: true,
      }}
    >
      {deleted.length > 0 && (
        <Panel title="Logs of deleted tenants">
          <Group>{deleted.map((name) => logLink(name, name))}</Group>
        </Panel>
      )}
    </ResourcePage>
  );
}
