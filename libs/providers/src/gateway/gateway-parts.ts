import type { ProviderPolicy } from '@toolgate/contracts';
import type { Policy } from '@toolgate/tool-call';
import type { Upstream } from '../upstream';
import type { Meter } from './meter';
import type { RoundObserver } from './ports';

/** What a run's rounds and relayed requests both stand on. */
export interface GatewayParts {
  readonly meter: Meter;
  readonly observer: RoundObserver;
  readonly retries: number;
  upstream(policy: Policy, provider: ProviderPolicy): Upstream;
}
