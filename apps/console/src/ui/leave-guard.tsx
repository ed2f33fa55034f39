import { Button, Group, Modal, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { createPath, useBeforeUnload, useBlocker } from 'react-router';

/** While it is rendered, leaving the page asks first. */
export function LeaveGuard(): ReactNode {
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) => createPath(currentLocation) !== createPath(nextLocation),
  );
  useBeforeUnload((event) => event.preventDefault());
  return (
    <Modal
      opened={blocker.state === 'blocked'}
      onClose={() => blocker.reset?.()}
      title="Leave without saving?"
      size="md"
    >
      <Text>Your changes are not in force until you save them.</Text>
      <Group justify="flex-end" mt="md">
        <Button variant="default" onClick={blocker.reset}>
          Stay
        </Button>
        <Button color="red" onClick={blocker.proceed}>
          Leave
        </Button>
      </Group>
    </Modal>
  );
}
