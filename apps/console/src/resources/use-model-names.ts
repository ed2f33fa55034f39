import type { UseQueryResult } from '@tanstack/react-query';
import type { TenantModels } from '@toolgate/contracts';
import { useRead } from '../api/queries';
import { useSession } from '../session/session';

/** The models that the tenant's providers have, starting with the best of the operator's own for a first request. */
export function useModels(): UseQueryResult<TenantModels> {
  return useRead<TenantModels>(`${useSession().api}/models`, { refetchOnWindowFocus: false });
}

/** Their names, for suggestions. Empty until they are loaded. */
export function useModelNames(): string[] {
  return useModels().data?.data.map(({ id }) => id) ?? [];
}
