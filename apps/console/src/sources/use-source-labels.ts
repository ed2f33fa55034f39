import type { Source } from '@toolgate/contracts';
import { useAll } from '../api/queries';
import { useSession } from '../session/session';

/** The labels of the tenant's sources, for suggestions. Empty until they are loaded. */
export function useSourceLabels(): string[] {
  return useAll<Source>(`${useSession().api}/sources`).data?.data.map(({ label }) => label) ?? [];
}
