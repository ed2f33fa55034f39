import { Button } from '@mantine/core';
import type { Approval, Page } from '@toolgate/contracts';
import { useEffect, type ReactNode } from 'react';
import { LIVE_MS, usePages, useRead } from '../api/queries';
import { useSession } from '../session/session';
import { Loaded, ShowOlder } from '../ui/loaded';
import { Empty } from '../ui/page';
import { ApprovalCard } from './approval-card';

/**
 * The calls that wait. A list that moved by itself could put another call's button under the pointer, so once it
 * shows any, new ones are only announced.
 */
export function ApprovalQueue(): ReactNode {
  const path = `${useSession().api}/approvals`;
  const newest = useRead<Page<Approval>>(`${path}?status=pending&limit=1`, { refetchInterval: LIVE_MS }).data?.data[0];
  const queue = usePages<Approval>(
    path,
    { status: 'pending' },
    { refetchOnWindowFocus: false, refetchOnReconnect: false },
  );
  const behind = newest !== undefined && queue.data?.every(({ id }) => id !== newest.id) === true;
  const { refetch } = queue;
  const empty = queue.data?.length === 0;
  useEffect(() => {
    if (behind && empty) void refetch();
  }, [behind, empty, refetch]);

  return (
    <>
      <Loaded query={queue}>
        {(rows) =>
          empty ? (
            <Empty title="Nothing is waiting" intro="A call that a rule holds for approval appears here by itself." />
          ) : (
            rows.map((approval) => <ApprovalCard key={approval.id} approval={approval} />)
          )
        }
      </Loaded>
      <ShowOlder query={queue} />
      {behind && !queue.isFetching && (
        <Button pos="fixed" top={60} right={16} radius="xl" style={{ zIndex: 20 }} onClick={() => void refetch()}>
          Show new calls
        </Button>
      )}
    </>
  );
}
