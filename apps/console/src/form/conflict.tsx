import { Button, Stack, Text } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import { JsonDiff } from '../ui/json-diff';
import { Notice } from '../ui/notice';
import { isSame, partsUnlike } from './compare-drafts';
import type { SavableDraft } from './use-draft';

/** Shows what someone else saved while this draft was open. */
export function Conflict({ draft }: { draft: SavableDraft<object> }): ReactNode {
  const { overtaken, base, discard } = draft;
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current?.focus(), [overtaken, base]);
  if (!overtaken) return null;
  const drop = (
    <Button variant="default" onClick={discard}>
      Discard my changes
    </Button>
  );
  return (
    <Stack ref={top} role="group" aria-label="Conflict" tabIndex={-1} gap="xs" style={{ outline: 'none' }}>
      <Notice tone="bad" action={drop}>
        Someone else changed this after you opened it. Your draft is kept, and now has their changes too, except where
        you both changed the same thing. Check it, then save.
      </Notice>
      <Text fw={500}>What they changed</Text>
      {isSame(overtaken, base) ? (
        <Text>Nothing that can be shown. They may have replaced a secret.</Text>
      ) : (
        <JsonDiff before={partsUnlike(overtaken, base)} after={partsUnlike(base, overtaken)} />
      )}
    </Stack>
  );
}
