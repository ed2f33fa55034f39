import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { OpenApprovals } from '@toolgate/contracts';
import { LIVE_MS } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';

/** A part of the list of open approvals. One poll serves the menu, the queue and every card. */
export function useOpenApprovals<T>(select: (open: OpenApprovals) => T): UseQueryResult<T> {
  const path = `${useSession().api}/approvals/open`;
  return useQuery({
    queryKey: ['read', path],
    queryFn: () => send<OpenApprovals>('GET', path),
    select,
    refetchInterval: LIVE_MS,
  });
}

export const useWaitingCount = (): number | undefined => useOpenApprovals(({ pending }) => pending).data;
