import { Group, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  intro?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

function Heading({ order, title, intro, actions }: Props & { order: 1 | 2 }): ReactNode {
  return (
    <Group justify="space-between" align={intro ? 'flex-start' : 'center'} gap="sm">
      <div style={{ flex: '1 1 10rem', minWidth: 0 }}>
        <Title order={order}>{title}</Title>
        {intro && (
          <Text c="dimmed" mt={2}>
            {intro}
          </Text>
        )}
      </div>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

export function Page({ children, ...heading }: Props): ReactNode {
  return (
    <Stack className="page">
      <title>{`${heading.title} · Toolgate`}</title>
      <Heading order={1} {...heading} />
      {children}
    </Stack>
  );
}

export function Panel({ children, ...heading }: Props): ReactNode {
  return (
    <Paper component="section" aria-label={heading.title} p="md">
      <Stack gap="sm">
        <Heading order={2} {...heading} />
        {children}
      </Stack>
    </Paper>
  );
}

/** The empty state of a list, which says what to do next. */
export function Empty({ title, intro, actions }: Props): ReactNode {
  return (
    <Paper px="md" py={48}>
      <Stack align="center" ta="center" gap="xs">
        <Title order={2}>{title}</Title>
        <Text c="dimmed" maw={460}>
          {intro}
        </Text>
        {actions && <Group mt="xs">{actions}</Group>}
      </Stack>
    </Paper>
  );
}
