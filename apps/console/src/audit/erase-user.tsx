import { Group, Stack, Text, TextInput } from '@mantine/core';
import type { Erasure, Tenant } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { useRead } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { plural } from '../text/format';
import { Confirm } from '../ui/confirm';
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
          <Text fw={600}>
            This tenant is under a legal hold, so nothing can be erased. Lift it on the Tenants page.
          </Text>
        ) : (
          <Group align="flex-end">
            <TextInput
              label="User"
              description="The whole name, exactly as the log has it"
              value={user}
              onChange={(event) => setUser(event.target.value)}
            />
            {user && <Confirm verb="Erase" name={user} consequence={CONSEQUENCE} mustTypeName act={erase} />}
          </Group>
        )}
        {done && (
          <Text role="status">
            Erased, with {plural(done.calls, 'call')} in the log. The erasure's id is {done.id}.{' '}
            {done.warnings?.join(' ')}
          </Text>
        )}
      </Stack>
    </Panel>
  );
}
