import { Button, Group, Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Tag } from '../ui/tag';
import { Conflict } from './conflict';
import { SaveAnyway } from './save-anyway';
import type { SavableDraft } from './use-draft';

interface Props {
  draft: SavableDraft<object>;
  summary: string;
  /** The button's text. */
  submit: string;
  /** More controls. */
  children?: ReactNode;
}

/** Saves a long editor's draft, and stays in view below it. */
export function SaveBar({ draft, summary, submit, children }: Props): ReactNode {
  return (
    <>
      <Conflict draft={draft} />
      <Paper pos="sticky" bottom={12} px="md" py="xs" shadow="md" style={{ zIndex: 10 }}>
        <Group gap="xs">
          <Group gap="xs" mr="auto" role="status">
            <Text>{summary}</Text>
            {draft.changed && <Tag tone="wait">not saved</Tag>}
          </Group>
          {children}
          <SaveAnyway draft={draft} />
          <Button disabled={!draft.changed} loading={draft.saving} onClick={() => draft.save(false)}>
            {submit}
          </Button>
        </Group>
      </Paper>
    </>
  );
}
