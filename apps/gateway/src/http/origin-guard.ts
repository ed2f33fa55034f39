import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import { ToolgateError } from '@toolgate/contracts';
import type { Settings } from '../platform/settings';

type GuardSettings = Pick<
  Settings,
  'TOOLGATE_HOST' | 'TOOLGATE_GATEWAY_PUBLIC_URL' | 'TOOLGATE_MCP_ALLOWED_HOSTS' | 'TOOLGATE_MCP_ALLOWED_ORIGINS'
>;

const LOOPBACK_ADDRESS = /^(localhost|::1|127(\.\d+){3})$/i;

/** Keeps web pages out, those that rebind their own name to the gateway's address included. */
export class OriginGuard {
  /** Null allows any host. A gateway that listens on a network cannot know the names that lead to it. */
  private readonly hosts: string[] | null;
  private readonly origins: readonly string[];

  constructor({ TOOLGATE_HOST: address, TOOLGATE_MCP_ALLOWED_HOSTS: named, ...settings }: GuardSettings) {
    const any = named ? named.includes('*') : !LOOPBACK_ADDRESS.test(address);
    const url = settings.TOOLGATE_GATEWAY_PUBLIC_URL;
    const published = url ? [new URL(url).hostname] : [];
    this.hosts = any ? null : [...localhostAllowedHostnames(), address, ...published, ...(named ?? [])];
    this.origins = settings.TOOLGATE_MCP_ALLOWED_ORIGINS ?? [];
  }

  check(host: string | undefined, origin: string | undefined): void {
    if (this.hosts && !validateHostHeader(host, this.hosts).ok) throw refused('Host', 'TOOLGATE_MCP_ALLOWED_HOSTS');
    if (origin === undefined || this.origins.includes(origin.toLowerCase())) return;
    if (!validateOriginHeader(origin, localhostAllowedHostnames()).ok) {
      throw refused('Origin', 'TOOLGATE_MCP_ALLOWED_ORIGINS');
    }
  }
}

function refused(header: string, setting: string): ToolgateError {
  return new ToolgateError('forbidden', `This ${header} is not allowed. The gateway's ${setting} can allow it.`, {
    param: header,
  });
}
