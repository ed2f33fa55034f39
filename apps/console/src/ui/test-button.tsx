import { Button } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { send } from '../api/request';
import { useOnce } from '../form/double-click';

interface Props {
  /** The list's path in the admin API. */
  path: string;
  name: string;
  /** What to say if there is no problem. */
  passed: string;
}

/** Calls a resource's `test` route, and shows the result as a notification. */
export function TestButton({ path, name, passed }: Props): ReactNode {
  const test = useMutation({
    mutationFn: () => send<{ problem: string | null }>('POST', `${path}/${encodeURIComponent(name)}/test`),
    onSettled: (result, error) => {
      const problem = error?.message ?? result?.problem;
      notifications.show({ message: problem ?? passed, color: problem ? 'red' : 'teal' });
    },
  });
  const run = useOnce(test.mutateAsync);
  return (
    <Button variant="default" size="xs" aria-label={`Test ${name}`} loading={test.isPending} onClick={() => run()}>
      Test
    </Button>
  );
}
