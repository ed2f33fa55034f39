import type { CallRecord, Page, Source } from '@toolgate/contracts';
import { useAll, useRead } from '../api/queries';
import { useSession } from '../session/session';

/** Suggestions for a rule's tools, from the allowlists and the latest calls. No server is asked. */
export function useToolPatterns(): string[] {
  const { api } = useSession();
  const sources = useAll<Source>(`${api}/sources`).data?.data ?? [];
  const calls = useRead<Page<CallRecord>>(`${api}/calls?limit=50`).data?.data ?? [];
  const allowed = sources.flatMap(({ label, allowed_tools }) =>
    ['*', ...(allowed_tools ?? [])].map((tool) => `${label}/${tool}`),
  );
  const called = calls.flatMap(({ source, tool }) => (source === null ? [] : `${source}/${tool}`));
  return [...new Set(['*/*', ...allowed, ...called])].sort();
}
