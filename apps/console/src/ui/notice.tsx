import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { Revealed } from './revealed';
import type { Tone } from './tag';

export function Notice({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Group className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'} gap="xs">
      <div style={{ flex: '1 1 14rem' }}>{children}</div>
      {action}
    </Group>
  );
}

/** Shows an error's message. Renders nothing if `error` is null. */
export function Problem({ error, action }: { error: Error | null; action?: ReactNode }): ReactNode {
  return (
    error && (
      <Notice tone="bad" action={action}>
        <Revealed text={error.message} />
      </Notice>
    )
  );
}
