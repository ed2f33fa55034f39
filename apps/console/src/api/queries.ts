import { notifications } from '@mantine/notifications';
import {
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { Page } from '@toolgate/contracts';
import { useOnce } from '../form/double-click';
import { onTokenChange } from '../session/token';
import { announceWarnings } from './announce-warnings';
import { readVersioned, send, type Versioned } from './request';

/** How often a live view, such as the approval queue, polls. */
export const LIVE_MS = 3000;
const PAGE_SIZE = '50';

// 'always', because a browser that is offline still reaches loopback.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});
onTokenChange(() => queryClient.clear());

interface Timing {
  refetchInterval?: number | false;
  refetchOnWindowFocus?: boolean;
  staleTime?: 'static';
  gcTime?: number;
  enabled?: boolean;
}

export function useRead<T>(path: string, timing?: Timing): UseQueryResult<T> {
  return useQuery({ queryKey: ['read', path], queryFn: () => send<T>('GET', path), ...timing });
}

/** Reads a resource for editing. It is read afresh on opening, and is not refetched in the background. */
export function useEditable<T>(path: string): UseQueryResult<Versioned<T>> {
  return useQuery({ queryKey: ['edit', path], queryFn: () => readVersioned<T>(path), gcTime: 0, staleTime: Infinity });
}

/** Joins every page of a list into one. */
export async function readAll<P extends Page<unknown>>(path: string): Promise<P> {
  const first = `${path}${path.includes('?') ? '&' : '?'}limit=1000`;
  let all = await send<P>('GET', first);
  while (all.next_cursor !== null) {
    const page = await send<P>('GET', `${first}&cursor=${encodeURIComponent(all.next_cursor)}`);
    all = { ...page, data: [...all.data, ...page.data] };
  }
  return all;
}

export function useAll<T, P extends Page<T> = Page<T>>(path: string, timing?: Timing): UseQueryResult<P> {
  return useQuery({ queryKey: ['all', path], queryFn: () => readAll<P>(path), ...timing });
}

/** A long list, which grows by a page on demand. */
export function usePages<T>(
  path: string,
  filters: Record<string, string> = {},
  timing?: Timing,
): UseInfiniteQueryResult<T[]> {
  return useInfiniteQuery({
    queryKey: ['pages', path, filters],
    queryFn: ({ pageParam: cursor }) =>
      send<Page<T>>(
        'GET',
        `${path}?${new URLSearchParams({ ...filters, limit: PAGE_SIZE, ...(cursor && { cursor }) })}`,
      ),
    initialPageParam: '',
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.data),
    ...timing,
  });
}

/**
 * A mutation that runs once at a time, and refetches every query afterwards. `done` and the result's warnings are shown
 * as notifications.
 */
export function useChange<Input = void, Result = unknown>(
  change: (input: Input) => Promise<Result>,
  done?: string | ((result: Result) => string),
): UseMutationResult<Result, Error, Input> {
  const mutation = useMutation({
    mutationFn: change,
    onSuccess: (result) => {
      const message = typeof done === 'function' ? done(result) : done;
      notifications.clean();
      if (message) notifications.show({ message, role: 'status', color: 'teal', withCloseButton: false });
      announceWarnings(result);
      void queryClient.invalidateQueries();
    },
  });
  return { ...mutation, mutate: useOnce(mutation.mutateAsync, 0) };
}
