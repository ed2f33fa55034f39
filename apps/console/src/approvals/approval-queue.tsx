import { Box, Button } from '@mantine/core';
import type { Approval, OpenApprovals } from '@toolgate/contracts';
import { useEffect, type ReactNode } from 'react';
import { usePages } from '../api/queries';
import { useSession } from '../session/session';
import { Loaded, ShowOlder } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Empty } from '../ui/page';
import { LiveApproval } from './live-approval';
import { useOpenApprovals } from './use-open-approvals';

/**
 * The calls that wait. A list that moved by itself could put another call's button under the pointer. So a card stays
 * in its place when it is decided, and while there are cards, new calls are only announced.
 */
export function ApprovalQueue(): ReactNode {
  const open = useOpenApprovals((all) => all);
  const queue = usePages<Approval>(
    `${useSession().api}/approvals`,
    { status: 'pending' },
    { staleTime: 'static', gcTime: 0 },
  );
  const { data: rows, hasNextPage, refetch } = queue;
  const behind = rows !== undefined && open.data !== undefined && hasNew(open.data, rows, hasNextPage);
  const empty = rows?.length === 0;
  useEffect(() => {
    if (behind && empty) void refetch();
  }, [behind, empty, refetch, open.dataUpdatedAt]);
  const refresh = (): void => void refetch().then(() => scrollTo(0, 0));

  const clear = (
    <Button variant="default" onClick={refresh}>
      Clear this list
    </Button>
  );
  return (
    <>
      <Loaded query={queue}>
        {(listed) => (
          <>
            {listed.map((approval) => (
              <LiveApproval key={approval.id} id={approval.id} listed={approval} />
            ))}
            {(empty || open.data?.pending === 0) && (
              <Empty
                title="Nothing is waiting"
                intro="This page tells you when a rule holds a call for approval."
                actions={!empty && clear}
              />
            )}
          </>
        )}
      </Loaded>
      <ShowOlder query={queue} />
      <Box pos="fixed" top={60} right={16} ml={16} role="status" style={{ zIndex: 20 }}>
        {open.error && <Notice tone="wait">Toolgate does not answer, so this list may be out of date.</Notice>}
        {!open.error && behind && !empty && (
          <Button radius="xl" h={44} loading={queue.isRefetching} onClick={refresh}>
            Show new calls
          </Button>
        )}
      </Box>
    </>
  );
}

/** Whether a call waits that is neither listed nor on a later page. */
function hasNew({ data }: OpenApprovals, rows: Approval[], hasNextPage: boolean): boolean {
  const waiting = data.filter(({ status }) => status === 'pending');
  const listed = new Set(rows.map(({ id }) => id));
  return waiting.slice(0, hasNextPage ? 1 : undefined).some(({ id }) => !listed.has(id));
}
