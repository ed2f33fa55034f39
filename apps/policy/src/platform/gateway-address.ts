import { Inject, Injectable } from '@nestjs/common';
import { SETTINGS } from '@toolgate/server';
import type { Settings } from './settings';

/** Where the gateway is. Neither URL ends in a slash. */
@Injectable()
export class GatewayAddress {
  /** Of a gateway in the same process, once it listens. */
  local: string | undefined;

  constructor(@Inject(SETTINGS) private readonly settings: Settings) {}

  /** For this app. */
  get url(): string {
    const { TOOLGATE_GATEWAY_URL: given, TOOLGATE_GATEWAY_PORT: port } = this.settings;
    return (given ?? this.local ?? `http://127.0.0.1:${port}`).replace(/\/$/, '');
  }

  /** For callers. */
  get publicUrl(): string {
    return this.settings.TOOLGATE_GATEWAY_PUBLIC_URL?.replace(/\/$/, '') ?? this.url;
  }
}
