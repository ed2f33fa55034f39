import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import {
  isDemoUrl,
  userCredentialOf,
  type ConsoleSettings,
  type Key,
  type Page,
  type Provider,
  type Source,
  type SourceCheck,
  type TenantModels,
} from '@toolgate/contracts';
import { readAll } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { matches } from '../sources/allowlist';

const MAX_CHECKED_SOURCES = 10;

const covers = (patterns: string[] | null, name: string): boolean =>
  patterns?.some((pattern) => matches(pattern, name)) ?? true;

/** What a first request with a key can name. `warnings` say why it may not work as it stands. */
export interface ExampleChoices {
  gatewayUrl: string;
  /** Best first. */
  models: string[];
  labels: string[];
  /** One of them that has just answered. */
  label: string | undefined;
  warnings: string[];
}

/** Asks the providers and sources themselves. The first start's examples count only while the tenant has no others. */
export function useExampleChoices(key: Key): UseQueryResult<ExampleChoices> {
  const { api } = useSession();
  const queryFn = async (): Promise<ExampleChoices> => {
    const [{ gateway_url: gatewayUrl }, models, sources] = await Promise.all([
      send<ConsoleSettings>('GET', '/console'),
      findModels(api, key),
      findSource(api, key),
    ]);
    const warnings = [...models.warnings, ...sources.warnings, ...addressWarnings(gatewayUrl)];
    return { gatewayUrl, ...models, ...sources, warnings };
  };
  return useQuery({ queryKey: ['example', key.id], queryFn, staleTime: 'static' });
}

async function findModels(api: string, key: Key): Promise<Pick<ExampleChoices, 'models' | 'warnings'>> {
  const [served, providers] = await Promise.all([
    send<TenantModels>('GET', `${api}/models`),
    readAll<Page<Provider>>(`${api}/providers`),
  ]);
  const own = providers.data.filter(({ base_url }) => !isDemoUrl(base_url)).map(({ name }) => name);
  const listed = served.data.filter(({ provider }) => own.length === 0 || own.includes(provider));
  const models = listed.map(({ id }) => id).filter((id) => covers(key.models, id));
  if (providers.data.length === 0) return { models, warnings: ['There is no provider yet, so no model can answer.'] };
  if (models.length === 0) {
    const named = key.models?.filter((name) => !name.includes('*')) ?? [];
    return { models: named, warnings: [...served.warnings, 'Type the name of a model that your provider has.'] };
  }
  const scripted = 'This model is a scripted stand-in. It goes away at the first restart after you add a provider.';
  return { models, warnings: own.length > 0 ? [] : [scripted] };
}

/** A key's attached sources come with every request, so its example names none. */
async function findSource(api: string, key: Key): Promise<Pick<ExampleChoices, 'labels' | 'label' | 'warnings'>> {
  const all = key.attach.length > 0 ? [] : (await readAll<Page<Source>>(`${api}/sources`)).data;
  const patterns = key.tools?.map((pattern) => pattern.replace(/\/.*/, '')) ?? null;
  // A source that takes each user's own credential would answer this request with a link to connect.
  const usable = all.filter(
    ({ label, allowed_tools, oauth }) =>
      covers(patterns, label) && allowed_tools?.length !== 0 && !(oauth && userCredentialOf(oauth)),
  );
  const own = usable.filter(({ url }) => !isDemoUrl(url));
  const tried = (own.length > 0 ? own : usable).slice(0, MAX_CHECKED_SOURCES);
  const checks = tried.map(async ({ label }) => {
    const { tools } = await send<SourceCheck>('POST', `${api}/sources/${label}/check`);
    return tools ? label : Promise.reject(new Error(`${label} lists no tools`));
  });
  const label = await Promise.any(checks).catch(() => undefined);
  const silent = 'No source answers with tools, so the request names none. “Check connection”, on its page, says why.';
  return { labels: usable.map((source) => source.label), label, warnings: label || tried.length === 0 ? [] : [silent] };
}

function addressWarnings(gatewayUrl: string): string[] {
  const isLocal = ({ hostname }: { hostname: string }): boolean => /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
  return isLocal(new URL(gatewayUrl)) && !isLocal(location)
    ? ["This address works only on Toolgate's own machine. Set TOOLGATE_GATEWAY_PUBLIC_URL to the one that apps use."]
    : [];
}
