import { Button } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import type { DeliveryTest } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { queryClient } from '../api/queries';
import { send } from '../api/request';
import { useOnce } from '../form/double-click';

interface Props {
  /** The resource's path in the admin API. */
  path: string;
  name: string;
  /** What to say if there is no problem. */
  passed: string;
}

/** Calls a resource's `test` route, and shows the result as a notification. */
export function TestButton({ path, name, passed }: Props): ReactNode {
  const test = useMutation({
    mutationFn: () => send<DeliveryTest>('POST', `${path}/test`),
    onSettled: (result, error) => {
      const problem = error?.message ?? result?.problem;
      notifications.clean();
      notifications.show({
        message: problem ? `The test of ${name} failed. ${problem}` : passed,
        color: problem ? 'red' : 'teal',
      });
      void queryClient.invalidateQueries();
    },
  });
  const run = useOnce(test.mutateAsync);
  return (
    <Button variant="default" size="xs" aria-label={`Test ${name}`} loading={test.isPending} onClick={() => run()}>
      Test
    </Button>
  );
}
