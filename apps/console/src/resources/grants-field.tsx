import { NativeSelect, TextInput } from '@mantine/core';
import type { Role, RoleGrant, TenantSummary } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll } from '../api/queries';
import { useField } from '../form/draft';
import { Rows } from '../form/rows';
import { useSession } from '../session/session';

const ROLES: Role[] = ['approver', 'operator', 'auditor', 'admin'];

type Grant = RoleGrant & { group?: string };

/** An admin is one in all tenants. This has the tenant from before, for when another role is picked after all. */
const tenantsBefore = new WeakMap<Grant, string>();

export const useBlankGrant = (): RoleGrant => ({ role: 'approver', tenant: useSession().tenant || '*' });

/** The field `grants`. With `byGroup`, each role is for one of the identity provider's groups. */
export function GrantsField({ byGroup }: { byGroup?: boolean }): ReactNode {
  const { value, set, error } = useField<Grant[]>('grants');
  const grants = value ?? [];
  const blank: Grant = useBlankGrant();
  const tenants = useAll<TenantSummary>('/tenants').data?.data.map(({ name }) => name) ?? [];
  const choices = [...new Set(['*', ...tenants, ...grants.map(({ tenant }) => tenant)])];
  const change = (index: number, fields: Partial<Grant>): void => {
    const before = grants[index] as Grant;
    const grant = { ...before, tenant: tenantsBefore.get(before) ?? before.tenant, ...fields };
    const next = grant.role === 'admin' ? { ...grant, tenant: '*' } : grant;
    tenantsBefore.set(next, grant.tenant);
    set(grants.with(index, next));
  };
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
      {(grant, index) => (
        <>
          {byGroup && (
            <TextInput
              flex={1}
              required
              aria-label={`Group of role ${index + 1}`}
              placeholder="Group"
              value={grant.group ?? ''}
              onChange={(event) => change(index, { group: event.target.value })}
            />
          )}
          <NativeSelect
            flex={1}
            aria-label={`Role ${index + 1}`}
            data={ROLES}
            value={grant.role}
            onChange={(event) => change(index, { role: event.target.value as Role })}
          />
          <NativeSelect
            flex={1}
            aria-label={`Tenant of role ${index + 1}`}
            data={choices.map((name) => ({ value: name, label: name === '*' ? 'All tenants' : name }))}
            disabled={grant.role === 'admin'}
            value={grant.tenant}
            onChange={(event) => change(index, { tenant: event.target.value })}
          />
        </>
      )}
    </Rows>
  );
}
