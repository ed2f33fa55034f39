import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Approval, ApprovalDecision } from '@toolgate/contracts';
import { useState } from 'react';
import { LIVE_MS, queryClient, useChange } from '../api/queries';
import { ApiError, send } from '../api/request';
import { useSession } from '../session/session';
import { useOpenApprovals } from './use-open-approvals';

export interface Voting {
  cast: (decision: ApprovalDecision) => void;
  sending: boolean;
  /** A vote has failed, and the approval has not been read since. */
  checking: boolean;
  /** What to say of the member's last vote, unless it was recorded. */
  problem: string | undefined;
}

interface FailedVote {
  approve: boolean;
  error: ApiError;
  time: number;
}

export const isGone = (error: Error | null): boolean => error instanceof ApiError && error.status === 404;

/** An approval, which is read again whenever the list of open ones says that it has changed, and the member's vote on it. */
export function useLiveApproval(id: string, listed?: Approval): { query: UseQueryResult<Approval>; voting: Voting } {
  const { api, member } = useSession();
  const path = `${api}/approvals/${encodeURIComponent(id)}`;
  const queryKey = ['approval', path];
  const [failed, setFailed] = useState<FailedVote>();
  const open = useOpenApprovals(({ data }) => data.find((each) => each.id === id) ?? null).data;
  const hasChanged = ({ status, spent, votes }: Approval): boolean =>
    open === null
      ? status === 'pending' || (status === 'approved' && !spent)
      : open !== undefined && (open.status !== status || open.votes !== votes.length);
  const readBeforeFailure = (time: number): boolean => failed !== undefined && time <= failed.time;

  const query = useQuery({
    queryKey,
    queryFn: () => send<Approval>('GET', path),
    initialData: listed,
    gcTime: 0,
    enabled: ({ state: { data, dataUpdatedAt, error } }) =>
      !isGone(error) && (!data || hasChanged(data) || readBeforeFailure(dataUpdatedAt)),
    refetchInterval: LIVE_MS,
  });
  const vote = useChange(async (body: ApprovalDecision) => {
    setFailed(undefined);
    try {
      const voted = await send<Approval>('POST', `${path}/decision`, { body });
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData(queryKey, voted);
    } catch (error) {
      setFailed({ approve: body.approve, error: error as ApiError, time: Date.now() });
    }
  });

  const checking = readBeforeFailure(query.dataUpdatedAt);
  const problem = failed && query.data && describeFailure(failed, query.data, member.id, checking);
  return { query, voting: { cast: vote.mutate, sending: vote.isPending, checking, problem } };
}

/** Only a 4xx proves that a vote was refused. After any other failure, the approval's votes tell. */
function describeFailure(
  { approve, error }: FailedVote,
  { status, votes }: Approval,
  memberId: string,
  checking: boolean,
): string | undefined {
  const yours = `Your ${approve ? 'approval' : 'rejection'}`;
  if (!(error.status >= 400 && error.status < 500)) {
    if (votes.some((vote) => vote.approver_id === memberId && vote.approve === approve)) return undefined;
    if (checking) return `${yours} got no reply. Checking whether it was recorded…`;
  }
  return `${yours} was not recorded.${status === 'pending' ? ` ${error.message}` : ''}`;
}
