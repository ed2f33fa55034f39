import { Box, Button, List, Text } from '@mantine/core';
import type { LatestRestore } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useChange, useRead } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { moment, plural } from '../text/format';
import { Disclosure } from '../ui/disclosure';
import { Notice, Problem } from '../ui/notice';
import { Revealed } from '../ui/revealed';

/** Stays above every page of an admin until the latest restore has been reviewed. */
export function RestoreNotice(): ReactNode {
  const enabled = useSession().may('administer');
  const restore = useRead<LatestRestore>('/restores/latest', { enabled }).data?.restore;
  const review = useChange((id: string) => send('POST', `/restores/${id}/review`), 'The restore is marked as reviewed');
  if (restore?.reviewed_at !== null) return null;

  const { id, time, approvals_expired, runs_closed, keys, issuers, members } = restore;
  const button = (
    <Button variant="default" loading={review.isPending} onClick={() => review.mutate(id)}>
      Mark as reviewed
    </Button>
  );
  return (
    <Box className="page" mb="md">
      <Notice tone="wait" action={button}>
        <Text>
          A restore of the database was recorded at {moment(time)}. It expired {plural(approvals_expired, 'approval')}{' '}
          and closed {plural(runs_closed, 'run')}. Keys and members that were revoked after the backup work again.
        </Text>
        <Disclosure label={`Review ${plural(keys.length, 'key')} and ${plural(members.length, 'member')}`}>
          {() => (
            <List>
              {keys.map((key) => (
                <List.Item key={key.id}>
                  <Link to={`/t/${key.tenant}/keys`}>
                    Key <Revealed text={key.name} /> of {key.tenant}
                  </Link>
                </List.Item>
              ))}
              {issuers.map(({ tenant, name }) => (
                <List.Item key={`${tenant}/${name}`}>
                  <Link to={`/t/${tenant}/issuers`}>
                    Issuer {name} of {tenant}
                  </Link>
                </List.Item>
              ))}
              {members.map((member) => (
                <List.Item key={member.id}>
                  <Link to="/members">
                    Member <Revealed text={member.name} />
                  </Link>
                </List.Item>
              ))}
            </List>
          )}
        </Disclosure>
      </Notice>
      <Problem error={review.error} />
    </Box>
  );
}
