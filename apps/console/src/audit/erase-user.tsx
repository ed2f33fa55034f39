import { Anchor, Group, Stack, Text, TextInput } from '@mantine/core';
import type { Erasure, Tenant } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useRead } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { plural } from '../text/format';
import { Confirm } from '../ui/confirm';
import { Notice } from '../ui/notice';
import { Panel } from '../ui/page';

const CONSEQUENCE =
  'Their name, arguments and results are destroyed, their open runs and approvals end, and they are signed out and disconnected. This cannot be undone.';

export function EraseUser(): ReactNode {
  const { api } = useSession();
  const [user, setUser] = useState('');
  const [done, setDone] = useState<Erasure>();
  const held = useRead<Tenant>(api).data?.legal_hold;
  const erase = async (): Promise<Erasure> => {
    const erasure = await send<Erasure>('POST', `${api}/erasures`, { body: { user } });
    setDone(erasure);
    setUser('');
    return erasure;
  };
  return (
    <Panel title="Erase a user">
      <Stack>
        <Text>
          Removes one person from the log, runs, approvals, stored responses, usage and connections. The log still
          verifies. Backups, exports and sinks keep their copies.
        </Text>
        {held ? (
          <Notice tone="wait">
            This tenant is under a legal hold, so nothing can be erased. Lift it under{' '}
            <Anchor component={Link} to="/tenants" underline="always">
              Tenants
            </Anchor>
            .
          </Notice>
        ) : (
          <Group align="flex-end">
            <TextInput
              label="User"
              description="The whole name, exactly as the log has it"
              value={user}
              onChange={(event) => setUser(event.target.value)}
            />
            <Confirm verb="Erase" name={user} consequence={CONSEQUENCE} disabled={!user} mustTypeName act={erase} />
          </Group>
        )}
        {done && (
          <Notice tone="good">
            Erased, with {plural(done.calls, 'call')} in the log. The erasure's id is {done.id}.{' '}
            {done.warnings?.join(' ')}
          </Notice>
        )}
      </Stack>
    </Panel>
  );
}
