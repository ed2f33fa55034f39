import { Anchor, Button, Group, Paper, SimpleGrid, Text } from '@mantine/core';
import { ArrowRight, Circle, CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useMatch } from 'react-router';
import { useSession } from '../session/session';
import { Panel } from '../ui/page';
import { STEPS, useFirstSteps, type Step } from './use-first-steps';

const progress = (steps: Step[]): string => `${steps.filter(({ done }) => done).length} of ${steps.length} done`;

export function FirstSteps(): ReactNode {
  const { home } = useSession();
  const { steps, hide } = useFirstSteps() ?? {};
  if (!steps) return null;
  return (
    <Panel
      title="Get started"
      intro={`${progress(steps)}. These steps put your own model and tools behind Toolgate.`}
      actions={
        <Button variant="default" size="xs" onClick={hide}>
          Hide
        </Button>
      }
    >
      <SimpleGrid component="ol" cols={{ base: 1, xs: 2, lg: 4 }} m={0} p={0}>
        {steps.map(({ section, title, text, done }) => (
          <Group component="li" key={section} gap="xs" align="flex-start" wrap="nowrap">
            {done ? (
              <CircleCheck role="img" aria-label="Done" size={20} color="var(--good)" />
            ) : (
              <Circle size={20} color="var(--idle)" />
            )}
            <div style={{ flex: 1 }}>
              <Anchor component={Link} to={`${home}/${section}`} fw={600} display="block">
                {title}
              </Anchor>
              <Text c="dimmed">{text}</Text>
            </div>
          </Group>
        ))}
      </SimpleGrid>
    </Panel>
  );
}

/** Below the page of a step that is done, leads on to the next. */
export function NextStep(): ReactNode {
  const here = useMatch('/t/:tenant/:section/*')?.params.section;
  return STEPS.some(({ section }) => section === here) && <StepAfter here={here} />;
}

function StepAfter({ here }: { here: string | undefined }): ReactNode {
  const { home } = useSession();
  const { steps = [] } = useFirstSteps() ?? {};
  const next = steps.find(({ done }) => !done);
  if (!next || !steps.some(({ section, done }) => section === here && done)) return null;
  return (
    <Paper className="page" mt="md" px="md" py="xs">
      <Group justify="space-between" gap="xs">
        <Text c="dimmed">Get started: {progress(steps)}</Text>
        <Button component={Link} to={`${home}/${next.section}`} size="xs" rightSection={<ArrowRight size={14} />}>
          Next: {next.title}
        </Button>
      </Group>
    </Paper>
  );
}
