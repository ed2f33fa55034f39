import type { Provider } from '@toolgate/contracts';
import { useAll } from '../api/queries';
import { useSession } from '../session/session';

/** The models that the tenant's providers name in full. */
export function useModelNames(): string[] {
  const providers = useAll<Provider>(`${useSession().api}/providers`).data?.data ?? [];
  return [...new Set(providers.flatMap(({ models }) => models.filter((name) => !name.includes('*'))))];
}
