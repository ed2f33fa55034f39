import { Button, Group } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import { useDraftGuard, type Warning } from './open-drafts';

const WARNING: Warning = { title: 'Have you copied it?', text: 'Once you leave, it cannot be shown again.' };

/** A new key or token, which stays until "Done" is pressed. That button has no focus, so a stray Enter cannot. */
export function ShownOnce({ onDone, children }: { onDone: () => void; children: ReactNode }): ReactNode {
  useDraftGuard(true, WARNING);
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current?.focus(), []);
  return (
    <div ref={top} tabIndex={-1} style={{ outline: 'none' }}>
      {children}
      <Group justify="flex-end" mt="lg">
        <Button onClick={onDone}>Done</Button>
      </Group>
    </div>
  );
}
