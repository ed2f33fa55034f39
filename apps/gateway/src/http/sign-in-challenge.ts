import { Inject, Injectable } from '@nestjs/common';
import { mcpResourcePath, nameSchema, ToolgateError } from '@toolgate/contracts';
import type { Settings } from '../platform/settings';
import { SETTINGS } from '../platform/tokens';
import { preflightHeaders } from './any-origin';
import { PublicUrl } from './browser/public-url';
import type { HttpExchange } from './http-exchange';
import { OriginGuard } from './origin-guard';

export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';

/** What a route for clients that sign in does before it asks for a token. */
@Injectable()
export class SignInChallenge {
  private readonly guard: OriginGuard;

  constructor(
    @Inject(SETTINGS) settings: Settings,
    private readonly publicUrl: PublicUrl,
  ) {
    this.guard = new OriginGuard(settings);
  }

  /**
   * Makes a 401 say where to sign in, and lets pages of the allowed origins read the answers. It tells nobody which
   * tenants or sources exist. Gives true if it has answered a browser's preflight, which carries no token.
   */
  prepare(exchange: HttpExchange): boolean {
    const { reply } = exchange;
    const { tenant, label } = reply.request.params as { tenant: string; label?: string };
    const origin = exchange.header('origin');
    this.guard.check(exchange.header('host'), origin);
    if (![tenant, label ?? tenant].every((name) => nameSchema.safeParse(name).success)) {
      throw new ToolgateError('not_found', 'No tenant or source has such a name.');
    }
    const path = mcpResourcePath(tenant, label);
    const problem = exchange.header('authorization') ? ', error="invalid_token"' : '';
    exchange.tenant = tenant;
    exchange.resource = path;
    exchange.challenge = `Bearer resource_metadata="${this.publicUrl.of(exchange)}${RESOURCE_METADATA_PATH}${path}"${problem}`;
    if (origin === undefined) return false;

    reply.raw.setHeader('access-control-allow-origin', origin).setHeader('vary', 'origin');
    reply.raw.setHeader('access-control-expose-headers', 'www-authenticate, *');
    if (reply.request.method !== 'OPTIONS') return false;
    void reply.code(204).headers(preflightHeaders(reply.request)).send();
    return true;
  }
}
