import { Stack } from '@mantine/core';
import type { CreatedMember, Member } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Changes } from '../audit/changes';
import { ListField, TextField, TimeField } from '../form/fields';
import { useDeletedTenants } from '../session/use-access';
import { Copyable } from '../ui/copyable';
import { Disclosure } from '../ui/disclosure';
import { Notice } from '../ui/notice';
import { Expiry } from '../ui/time';
import { GrantsField, useBlankGrant } from './grants-field';
import { ResourcePage } from './resource-page';
import { describeGrant, RoleTags } from './role-tags';

export function MembersPage(): ReactNode {
  const blank = useBlankGrant();
  const deleted = useDeletedTenants();
  return (
    <ResourcePage<Member>
      title="Members"
      noun="member"
      intro="Who has a token for the console and the admin API. Those who use single sign-on are under Sign-in."
      advice="Give each person a token of their own, so that the log names who changed or approved what."
      path="/members"
      mayChange
      distinction={({ grants, id }) => grants.map(describeGrant)[0] ?? id}
      columns={[
        { title: 'Roles', cell: ({ grants }) => <RoleTags grants={grants} deleted={deleted} /> },
        { title: 'Groups', cell: ({ groups }) => groups.join(', ') || 'None' },
        { title: 'Expires', cell: ({ expires_at }) => <Expiry of={expires_at} /> },
      ]}
      blank={() => ({ grants: [blank] })}
      fields={() => (
        <>
          <TextField name="name" label="Name" description="The log and approvals show it." required data-autofocus />
          <GrantsField />
          <ListField
            name="groups"
            of="phrases"
            label="Groups"
            description="A rule can ask for approvers from one of these."
          />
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
