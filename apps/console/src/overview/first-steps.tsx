import { Anchor, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useSession } from '../session/session';
import { Panel } from '../ui/page';

const STEPS = [
  {
    to: 'sources',
    title: 'Choose the tools',
    text: 'Add an MCP server by its URL, and tick the tools that models may see.',
  },
  { to: 'rules', title: 'Write a rule', text: 'Hold risky calls for an approver, or deny them, by their arguments.' },
  { to: 'playground', title: 'Send a prompt', text: 'Watch each call be decided, and have a held one approved.' },
  { to: 'audit', title: 'Find the record', text: 'See who asked, what was sent, and who approved it.' },
];

export function FirstSteps(): ReactNode {
  const { home } = useSession();
  return (
    <Panel title="No calls in this period" intro="Four steps lead to a governed call and its record.">
      <SimpleGrid cols={{ base: 1, xs: 2, md: 4 }}>
        {STEPS.map(({ to, title, text }, index) => (
          <div key={to}>
            <Anchor component={Link} to={`${home}/${to}`} fw={600}>
              {index + 1}. {title}
            </Anchor>
            <Text c="dimmed">{text}</Text>
          </div>
        ))}
      </SimpleGrid>
    </Panel>
  );
}
