import { Button, Group, Loader, Text } from '@mantine/core';
import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Problem } from './notice';

interface Props<T> {
  query: { data: T | undefined; error: Error | null; isFetching: boolean; refetch: () => Promise<unknown> };
  waiting?: string;
  children: (data: T) => ReactNode;
}

/** The loading and error states of a query. Data that was read before an error stays on show, below it. */
export function Loaded<T>({ query, waiting = 'Loading…', children }: Props<T>): ReactNode {
  const { data, error, isFetching } = query;
  const retry = (
    <Button variant="default" size="xs" loading={isFetching} onClick={() => void query.refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      <Problem error={error} action={retry} />
      {data !== undefined && children(data)}
      {data === undefined && !error && (
        <Group role="status" aria-busy justify="center" p="xl" gap="sm">
          <Loader size="xs" />
          <Text c="dimmed">{waiting}</Text>
        </Group>
      )}
    </>
  );
}

export function ShowOlder({
  query,
  label = 'Show older',
}: {
  query: UseInfiniteQueryResult<unknown>;
  label?: string;
}): ReactNode {
  return (
    query.hasNextPage && (
      <Button variant="default" mx="auto" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {label}
      </Button>
    )
  );
}
