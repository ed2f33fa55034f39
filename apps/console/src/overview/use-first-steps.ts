import { useLocalStorage } from '@mantine/hooks';
import {
  FIRST_KEY,
  isDemoUrl,
  type Key,
  type Page,
  type Provider,
  type RuleSet,
  type Source,
} from '@toolgate/contracts';
import { PATH_PREFIX } from '../api/path-prefix';
import { useRead } from '../api/queries';
import { useSession } from '../session/session';

export const STEPS = [
  { section: 'providers', title: 'Add your provider', text: 'The vendor or server whose models answer your apps.' },
  { section: 'sources', title: 'Add your source', text: 'An MCP server or a REST API. Tick the tools to offer.' },
  { section: 'rules', title: 'Write a rule', text: 'Hold risky calls for an approver, or deny them.' },
  { section: 'keys', title: 'Send a first request', text: 'Add a key for your app, and run the request beside it.' },
] as const;

export type Step = (typeof STEPS)[number] & { done: boolean };

/** Keys that no app of the operator's has. */
const TRIAL_KEYS = [FIRST_KEY, 'playground'];

/**
 * The way from nothing to a request of one's own. The first start's examples do not count. Null while it loads, once it
 * is done or hidden, and for a member who could not take it.
 */
export function useFirstSteps(): { steps: Step[]; hide: () => void } | null {
  const { api, tenant, deleted, may } = useSession();
  const [hidden, setHidden] = useLocalStorage({
    key: `toolgate.first-steps${PATH_PREFIX}/${tenant}`,
    defaultValue: false,
    getInitialValueInEffect: false,
  });
  const timing = { enabled: may('configure') && !deleted && !hidden };
  const providers = useRead<Page<Provider>>(`${api}/providers`, timing).data?.data;
  const sources = useRead<Page<Source>>(`${api}/sources`, timing).data?.data;
  const rules = useRead<RuleSet>(`${api}/rules`, timing).data?.rules;
  const keys = useRead<Page<Key>>(`${api}/keys?limit=1000`, timing).data?.data;
  if (!timing.enabled || !providers || !sources || !rules || !keys) return null;

  const demoLabels = sources.filter(({ url }) => isDemoUrl(url)).map(({ label }) => label);
  const isOwn = (pattern: string): boolean => !demoLabels.includes(pattern.replace(/\/.*/, ''));
  const done = {
    providers: providers.some(({ base_url }) => !isDemoUrl(base_url)),
    sources: sources.length > demoLabels.length,
    rules: rules.some(({ tools }) => tools.some(isOwn)),
    keys: keys.some(({ name, last_used_at }) => last_used_at !== null && !TRIAL_KEYS.includes(name)),
  };
  const steps = STEPS.map((step) => ({ ...step, done: done[step.section] }));
  return steps.every((step) => step.done) ? null : { steps, hide: () => setHidden(true) };
}
