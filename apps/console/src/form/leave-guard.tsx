import { Button, Group, Modal, Text } from '@mantine/core';
import { useEffect, useState, type ReactNode } from 'react';
import { createPath, useBeforeUnload, useBlocker } from 'react-router';
import { askBeforeLeaving, hasDrafts, onQuestion, type Question } from './open-drafts';

/** Asks before any draft is lost. The router takes one blocker, so there is one of these, in the shell. */
export function LeaveGuard(): ReactNode {
  const [question, setQuestion] = useState<Question | null>(null);
  useEffect(() => onQuestion((next) => setQuestion((open) => open ?? next)), []);
  useBeforeUnload((event) => hasDrafts() && event.preventDefault());
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) => hasDrafts() && createPath(currentLocation) !== createPath(nextLocation),
  );
  useEffect(() => {
    if (blocker.state === 'blocked') askBeforeLeaving(blocker.proceed, { stay: blocker.reset });
  }, [blocker]);

  const answer = (choice: 'leave' | 'stay'): void => {
    setQuestion(null);
    question?.[choice]?.();
  };
  return (
    <Modal
      opened={question !== null}
      onClose={() => answer('stay')}
      // A dialog below this one sees Escape too, and asks again. Handled here, the answer comes after that.
      closeOnEscape={false}
      onKeyDown={({ key }) => key === 'Escape' && answer('stay')}
      title={question?.title}
      size="md"
      zIndex={350}
      transitionProps={{ duration: 0 }}
    >
      <Text>{question?.text}</Text>
      <Group justify="flex-end" mt="md">
        <Button variant="default" data-autofocus onClick={() => answer('stay')}>
          Stay
        </Button>
        <Button color="red" onClick={() => answer('leave')}>
          Leave
        </Button>
      </Group>
    </Modal>
  );
}
