import type { Source } from '@toolgate/contracts';
import { useAll } from '../api/queries';
import { useSession } from '../session/session';

/** For suggestions: empty until the list is read. */
export function useSourceLabels(): string[] {
  return useAll<Source>(`${useSession().api}/sources`).data?.data.map(({ label }) => label) ?? [];
}
