import { Group, Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Tag } from './tag';

/** Stays in view below a long editor. */
export function SaveBar({
  summary,
  changed,
  children,
}: {
  summary: string;
  changed: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <Paper pos="sticky" bottom={12} px="md" py="xs" shadow="md" style={{ zIndex: 10 }}>
      <Group gap="xs">
        <Group gap="xs" mr="auto" role="status">
          <Text>{summary}</Text>
          {changed && <Tag tone="wait">not saved</Tag>}
        </Group>
        {children}
      </Group>
    </Paper>
  );
}
