import { Inject, Injectable } from '@nestjs/common';
import { invalidField } from '@toolgate/contracts';
import type { Settings } from '../../platform/settings';
import { SETTINGS } from '../../platform/tokens';
import type { HttpExchange } from '../http-exchange';
import { OriginGuard } from '../origin-guard';

const HOST = /^([\w.-]{1,253}|\[[\da-f:.]{2,45}\])(:\d{1,5})?$/i;

/** Where browsers and MCP clients reach the gateway. */
@Injectable()
export class PublicUrl {
  private readonly given: string | undefined;
  private readonly guard: OriginGuard;

  constructor(@Inject(SETTINGS) settings: Settings) {
    const url = settings.TOOLGATE_GATEWAY_PUBLIC_URL;
    this.given = url && new URL(url).href.replace(/\/+$/, '');
    this.guard = new OriginGuard(settings);
  }

  /**
   * Has no final slash. Without the setting it is the address that the request was sent to: a forged `Host` misleads
   * only its sender, since an issuer returns only to the URLs registered with it. Throws if that host is refused.
   */
  of(exchange: HttpExchange): string {
    if (this.given) return this.given;
    const host = exchange.header('host') ?? '';
    this.guard.check(host, undefined);
    const url = HOST.test(host) ? URL.parse(`http://${host}`) : null;
    if (!url) throw invalidField('Host', 'it is not a host name');
    return url.origin;
  }
}
