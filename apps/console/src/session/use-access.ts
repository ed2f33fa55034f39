import type { UseQueryResult } from '@tanstack/react-query';
import type { Member, Page, TenantSummary } from '@toolgate/contracts';
import { useEffect } from 'react';
import { LIVE_MS, queryClient, useAll, useRead } from '../api/queries';
import { ApiError } from '../api/request';

interface Access {
  member: UseQueryResult<Member>;
  /** Those that the member has a role in. */
  tenants: UseQueryResult<Page<TenantSummary>>;
}

/** Who is signed in, as of now: an admin may change their roles or delete a tenant while the page is open. */
export function useAccess(): Access {
  const member = useRead<Member>('/me', { refetchInterval: LIVE_MS });
  const tenants = useAll<TenantSummary>('/tenants');
  const { refetch } = tenants;
  const grants = JSON.stringify(member.data?.grants);
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch, grants]);

  // The list may be long, so it is not polled. The menu polls its tenant, and gets a 404 once that is deleted.
  useEffect(
    () =>
      queryClient.getQueryCache().subscribe((event) => {
        const error: unknown = event.type === 'updated' && event.action.type === 'error' && event.action.error;
        const isTenants = error instanceof ApiError && error.status === 404 && error.message.includes('tenant');
        if (isTenants) void refetch({ cancelRefetch: false });
      }),
    [refetch],
  );
  return { member, tenants };
}

/** The names of the deleted tenants whose log the member may read. */
export function useDeletedTenants(enabled = true): string[] {
  return useAll<TenantSummary>('/tenants?deleted=true', { enabled }).data?.data.map(({ name }) => name) ?? [];
}
