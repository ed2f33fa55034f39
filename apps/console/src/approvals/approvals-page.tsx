import { Button } from '@mantine/core';
import type { Approval } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { usePages } from '../api/queries';
import { useSession } from '../session/session';
import { Loaded, ShowOlder } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { UrlTabs } from '../ui/url-tabs';
import { ApprovalQueue } from './approval-queue';
import { LiveApproval } from './live-approval';

const DECIDED = { approved: 'Approved', rejected: 'Rejected', expired: 'Expired' };

export function ApprovalsPage(): ReactNode {
  return (
    <Page title="Approvals" intro="An approval covers these exact arguments, and is good once.">
      <UrlTabs
        tabs={[
          { id: 'pending', label: 'Waiting', content: <ApprovalQueue /> },
          ...Object.entries(DECIDED).map(([id, label]) => ({ id, label, content: <Decided status={id} /> })),
        ]}
      />
    </Page>
  );
}

function Decided({ status }: { status: string }): ReactNode {
  const approvals = usePages<Approval>(`${useSession().api}/approvals`, { status });
  return (
    <>
      <Loaded query={approvals}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title={`None ${status}`} intro="Calls that need a decision are under Waiting." />
          ) : (
            rows.map((approval) => <LiveApproval key={approval.id} id={approval.id} listed={approval} />)
          )
        }
      </Loaded>
      <ShowOlder query={approvals} />
    </>
  );
}

/** The page of one approval, which a webhook's link to an approver opens. */
export function ApprovalPage(): ReactNode {
  const { id = '' } = useParams();
  const all = (
    <Button component={Link} to={`${useSession().home}/approvals`} variant="default">
      All approvals
    </Button>
  );
  return (
    <Page title="Approval" actions={all}>
      <LiveApproval key={id} id={id} />
    </Page>
  );
}
