import { Button } from '@mantine/core';
import type { CallRecord, Page } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useRead } from '../api/queries';
import { useSession } from '../session/session';
import { Loaded } from '../ui/loaded';
import { Empty } from '../ui/page';

const TITLE = 'This approval is no longer kept';
const WHY = 'An approval is deleted some time after it ends.';

/** For the id of an approval that the API does not have. */
export function GoneApproval({ id }: { id: string }): ReactNode {
  const { api, home, may } = useSession();
  const filter = new URLSearchParams({ approval_id: id });
  const calls = useRead<Page<CallRecord>>(`${api}/calls?${filter}&limit=1`, { enabled: may('read') });
  if (!may('read')) {
    const intro = `${WHY} The audit log keeps its record, which an operator or an auditor can open from this same link.`;
    return <Empty title={TITLE} intro={intro} />;
  }
  return (
    <Loaded query={calls}>
      {({ data: [call] }) =>
        call ? (
          <Empty
            title={TITLE}
            intro={`${WHY} The audit log keeps the call, and who decided it.`}
            actions={
              <Button component={Link} to={`${home}/audit?${filter}&call=${encodeURIComponent(call.id)}`}>
                See its record in the log
              </Button>
            }
          />
        ) : (
          <Empty title="No such approval" intro="This tenant's log has no record of it either. Check the link." />
        )
      }
    </Loaded>
  );
}
