import { Group } from '@mantine/core';
import type { RoleGrant } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Tag } from '../ui/tag';

export const describeGrant = ({ role, tenant }: RoleGrant): string =>
  `${role} in ${tenant === '*' ? 'all tenants' : tenant}`;

/** `deleted` names the tenants that are. */
export function RoleTags({ grants, deleted = [] }: { grants: RoleGrant[]; deleted?: string[] }): ReactNode {
  return (
    <Group gap={4}>
      {grants.length === 0 && <Tag tone="wait">no role</Tag>}
      {grants.map((grant, index) => (
        <Tag key={index}>{describeGrant(grant) + (deleted.includes(grant.tenant) ? ' (deleted)' : '')}</Tag>
      ))}
    </Group>
  );
}
