import { Group, Paper, Text } from '@mantine/core';
import type { ChangeRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { usePages } from '../api/queries';
import { Disclosure } from '../ui/disclosure';
import { JsonDiff } from '../ui/json-diff';
import { Loaded, ShowOlder } from '../ui/loaded';
import { Empty } from '../ui/page';
import { Mono, Revealed } from '../ui/revealed';
import { Tag, type Tone } from '../ui/tag';
import { Time } from '../ui/time';

const TONES: Record<string, Tone> = { create: 'good', update: 'info', delete: 'bad' };

/** `api` is a tenant's path. */
export function Changes({ api }: { api: string }): ReactNode {
  const changes = usePages<ChangeRecord>(`${api}/changes`);
  return (
    <>
      <Loaded query={changes}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No changes yet" intro="Each one is recorded here, with who made it." />
          ) : (
            <Paper component="ul" className="rows" aria-label="Changes">
              {rows.map(
                ({ id, action, kind, name, member, member_id, time, policy_revision, before, after, erased }) => (
                  <li key={id}>
                    <Group gap="xs" mb={4}>
                      <Tag tone={TONES[action]}>{action}</Tag>
                      <Text>
                        {kind} {name !== kind && <Mono text={name} />} by <Revealed text={member} />
                      </Text>
                      {member_id && member_id !== member && (
                        <Text c="dimmed" size="xs">
                          {member_id}
                        </Text>
                      )}
                      <Text c="dimmed" size="xs" ml="auto">
                        Revision {policy_revision} · <Time of={time} />
                      </Text>
                    </Group>
                    {erased && <Text c="dimmed">(erased)</Text>}
                    {!erased && (before ?? after) !== null && (
                      <Disclosure label="What changed">{() => <JsonDiff before={before} after={after} />}</Disclosure>
                    )}
                  </li>
                ),
              )}
            </Paper>
          )
        }
      </Loaded>
      <ShowOlder query={changes} />
    </>
  );
}
