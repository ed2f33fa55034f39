import type { CallFilter, Overview } from '@toolgate/contracts';
import { useSession } from '../session/session';

/** Gives the address of the calls that a figure has counted: those of the overview's own period. */
export function useCallsLink({ from, to }: Overview): (filter?: CallFilter) => string {
  const { home } = useSession();
  return (filter) => `${home}/audit?${new URLSearchParams({ ...filter, from, to })}`;
}
