import { Group } from '@mantine/core';
import type { RoleGrant } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Tag } from '../ui/tag';

export function RoleTags({ grants }: { grants: RoleGrant[] }): ReactNode {
  return (
    <Group gap={4}>
      {grants.map(({ role, tenant }, index) => (
        <Tag key={index}>{`${role} in ${tenant === '*' ? 'all tenants' : tenant}`}</Tag>
      ))}
    </Group>
  );
}
