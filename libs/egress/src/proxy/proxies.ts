import { SettingsError, type ProxySettings } from '@toolgate/contracts';
import { type Destination, destinationOf } from '../destination';
import { type Bypass, readNoProxy } from './no-proxy';

type Variable = Exclude<keyof ProxySettings, 'TOOLGATE_PROXY_DNS'>;

/** Which proxy, if any, a connection goes through. A proxy's `basicAuth` is for that proxy alone. */
export class Proxies {
  readonly dns: ProxySettings['TOOLGATE_PROXY_DNS'];
  private readonly forHttps: Destination | null;
  private readonly forHttp: Destination | null;
  private readonly bypass: Bypass;

  /**
   * Throws a `SettingsError` if a variable that applies is not a proxy's URL.
   * @param onUnresolved Told of each name that is left to a proxy because it does not resolve here.
   */
  constructor(
    settings: ProxySettings,
    readonly onUnresolved?: (host: string) => void,
  ) {
    this.dns = settings.TOOLGATE_PROXY_DNS;
    this.forHttps = firstProxy(settings, ['TOOLGATE_PROXY_URL', 'https_proxy', 'HTTPS_PROXY']);
    this.forHttp = firstProxy(settings, ['TOOLGATE_PROXY_URL', 'http_proxy', 'HTTP_PROXY']);
    this.bypass = settings.TOOLGATE_PROXY_URL ? () => false : readNoProxy(settings.no_proxy ?? settings.NO_PROXY);
  }

  get none(): boolean {
    return !this.forHttps && !this.forHttp;
  }

  /** @param addresses What the destination's name resolved to, once that is known. */
  for({ secure, host, port }: Destination, addresses: readonly string[] = [host]): Destination | null {
    if (this.bypass(host, port) || addresses.every((address) => this.bypass(address, port))) return null;
    return secure ? this.forHttps : this.forHttp;
  }
}

function firstProxy(settings: ProxySettings, variables: Variable[]): Destination | null {
  for (const variable of variables) {
    const text = settings[variable];
    if (text) return readProxy(variable, text);
  }
  return null;
}

function readProxy(variable: Variable, text: string): Destination {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  // A password with a bare / ? or # ends the host early. Part of it would then be dialled, and named in errors.
  if (url && /^https?:$/.test(url.protocol) && url.pathname === '/' && !/[?#]/.test(text)) {
    return destinationOf(url.href);
  }
  throw new SettingsError(
    `${variable}: must be an HTTP proxy's URL, such as http://user:password@proxy.example.com:3128. ` +
      'In a user or password, write / ? # and \\ as %2F %3F %23 and %5C',
  );
}
