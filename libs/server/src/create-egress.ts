import type { ProxySettings } from '@toolgate/contracts';
import { Egress, Proxies } from '@toolgate/egress';
import type { Logger } from '@toolgate/telemetry';

/** A plane's way out, through the proxy that its settings name. Warns once if a name has to be judged by its spelling. */
export function createEgress(settings: ProxySettings, logger: Logger): Egress {
  let warned = false;
  const warnOnce = (host: string): void => {
    if (warned) return;
    warned = true;
    logger.warn(
      { host },
      'A name does not resolve here, so it is judged as a name and the proxy resolves it. ' +
        'The proxy must keep such names from private and metadata addresses. TOOLGATE_PROXY_DNS=local refuses them.',
    );
  };
  return new Egress({ proxies: new Proxies(settings, warnOnce) });
}
