import { Button, Stack, Text } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import { JsonDiff } from '../ui/json-diff';
import { Notice } from '../ui/notice';
import { Revealed } from '../ui/revealed';
import { partsUnlike } from './compare-drafts';
import type { SavableDraft } from './use-draft';

/** Shows what someone else saved while this draft was open. */
export function Conflict({ draft }: { draft: SavableDraft<object> }): ReactNode {
  const { overtaken, base, discard } = draft;
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current?.focus(), [overtaken]);
  if (!overtaken) return null;
  const { before, clashes } = overtaken;
  const drop = (
    <Button variant="default" onClick={discard}>
      Discard my changes
    </Button>
  );
  return (
    <Stack
      ref={top}
      role="group"
      aria-label="Conflict"
      tabIndex={-1}
      gap="xs"
      style={{ outline: 'none', scrollMarginBottom: 80 }}
    >
      <Notice tone="bad" action={drop}>
        Someone else changed this after you opened it. Your draft is kept, with their changes added. Check it, then
        save.
        {clashes.length > 0 && (
          <b>
            <Revealed text={` You both changed ${clashes.join('; ')}. There, saving replaces theirs with yours.`} />
          </b>
        )}
      </Notice>
      <Text fw={500}>What they changed</Text>
      <JsonDiff before={partsUnlike(before, base)} after={partsUnlike(base, before)} />
    </Stack>
  );
}
