import { Stack, Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';

/** Tabs whose choice is kept in the URL as `view`. The first is the default. */
export function UrlTabs({ tabs }: { tabs: { id: string; label: string; content: ReactNode }[] }): ReactNode {
  const [params, setParams] = useSearchParams();
  const chosen = tabs.find(({ id }) => id === params.get('view')) ?? tabs[0];
  return (
    <Tabs value={chosen?.id} onChange={(view) => setParams(view ? { view } : {})} keepMounted={false}>
      <Tabs.List mb="md">
        {tabs.map(({ id, label }) => (
          <Tabs.Tab key={id} value={id} px="sm">
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {tabs.map(({ id, content }) => (
        <Tabs.Panel key={id} value={id}>
          <Stack>{content}</Stack>
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
