import { Inject, Injectable } from '@nestjs/common';
import { httpUrl, SETTINGS } from '@toolgate/server';
import type { Settings } from './settings';

/** Links to the console, for messages that are sent outside any request. */
@Injectable()
export class ConsoleAddress {
  /** The port that this app listens on, which the settings may leave to the system. */
  port: number;

  constructor(@Inject(SETTINGS) private readonly settings: Settings) {
    this.port = settings.TOOLGATE_POLICY_PORT;
  }

  /** With a final slash. */
  get url(): string {
    const { TOOLGATE_POLICY_PUBLIC_URL: given, TOOLGATE_HOST: host } = this.settings;
    const local = httpUrl(['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host, this.port);
    return `${given?.replace(/\/$/, '') ?? local}/console/`;
  }

  ofApproval(tenant: string, id: string): string {
    return `${this.url}t/${tenant}/approvals/${id}`;
  }
}
