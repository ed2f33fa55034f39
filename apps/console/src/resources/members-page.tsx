import { Group, NativeSelect, Stack } from '@mantine/core';
import type { CreatedMember, Member, RoleGrant, Role, TenantSummary } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll } from '../api/queries';
import { Changes } from '../audit/changes';
import { useField } from '../form/draft';
import { TextField, TimeField } from '../form/fields';
import { Rows } from '../form/rows';
import { useSession } from '../session/session';
import { Copyable } from '../ui/copyable';
import { Disclosure } from '../ui/disclosure';
import { Notice } from '../ui/notice';
import { Tag } from '../ui/tag';
import { Expiry } from '../ui/time';
import { ResourcePage } from './resource-page';

const ROLES: Role[] = ['approver', 'operator', 'auditor', 'admin'];

export function MembersPage(): ReactNode {
  const blank: RoleGrant = { role: 'approver', tenant: useSession().tenant || '*' };
  return (
    <ResourcePage<Member>
      title="Members"
      noun="member"
      intro="Who can sign in here and use the admin API."
      advice="Give each person a token of their own, so that the log names who changed or approved what."
      path="/members"
      mayChange
      columns={[
        {
          title: 'Roles',
          cell: ({ grants }) => (
            <Group gap={4}>
              {grants.map(({ role, tenant }, index) => (
                <Tag key={index}>{`${role} in ${tenant === '*' ? 'all tenants' : tenant}`}</Tag>
              ))}
            </Group>
          ),
        },
        { title: 'Expires', cell: ({ expires_at }) => <Expiry of={expires_at} /> },
      ]}
      blank={() => ({ grants: [blank] })}
      fields={() => (
        <>
          <TextField name="name" label="Name" required data-autofocus />
          <GrantsField blank={blank} />
          <TimeField name="expires_at" label="Expires" description="Leave it empty for never." />
        </>
      )}
      reveal={(member) => (
        <Stack>
          <Notice tone="wait">Pass this token to {member.name} now. It cannot be shown again.</Notice>
          <Copyable label="Token" text={(member as CreatedMember).token} />
        </Stack>
      )}
      removal={{ verb: 'Remove', consequence: 'Their token stops working at once. The log keeps their name.' }}
    >
      <Disclosure label="Changes to members">{() => <Changes api="/tenants/*" />}</Disclosure>
    </ResourcePage>
  );
}

function GrantsField({ blank }: { blank: RoleGrant }): ReactNode {
  const { value, set, error } = useField<RoleGrant[]>('grants');
  const grants = value ?? [];
  const tenants = useAll<TenantSummary>('/tenants').data?.data.map(({ name }) => name) ?? [];
  const choices = [...new Set(['*', ...tenants, ...grants.map(({ tenant }) => tenant)])];
  const change = (index: number, role: Role, tenant: string): void =>
    set(grants.with(index, { role, tenant: role === 'admin' ? '*' : tenant }));
  return (
    <Rows
      label="Roles"
      description="An approver decides held calls, an operator configures, an auditor reads, and an admin may do all."
      noun="role"
      rows={grants}
      blank={blank}
      error={error}
      onChange={set}
    >
      {({ role, tenant }, index) => (
        <>
          <NativeSelect
            flex={1}
            aria-label={`Role ${index + 1}`}
            data={ROLES}
            value={role}
            onChange={(event) => change(index, event.target.value as Role, tenant)}
          />
          <NativeSelect
            flex={1}
            aria-label={`Tenant of role ${index + 1}`}
            data={choices.map((name) => ({ value: name, label: name === '*' ? 'All tenants' : name }))}
            disabled={role === 'admin'}
            value={tenant}
            onChange={(event) => change(index, role, event.target.value)}
          />
        </>
      )}
    </Rows>
  );
}
