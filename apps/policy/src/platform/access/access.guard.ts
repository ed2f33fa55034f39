import { Inject, Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ALL_TENANTS, nameSchema, ToolgateError, type Member, type Role } from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { Database } from '../database/database';
import { notFound } from '../http/not-found';
import type { Settings } from '../settings';
import { ACCESS, TENANT_STATE, type Access, type MemberRequest, type TenantState } from './access';
import { bearerToken, requireInternalToken } from './bearer-token';
import { BrowserCookies } from './browser-cookies';
import { hasRole } from './member-view';
import { Memberships } from './memberships';

/** Guards every route. One that declares no access is closed to all. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly database: Database,
    private readonly memberships: Memberships,
    private readonly cookies: BrowserCookies,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const declarers = [context.getHandler(), context.getClass()];
    const access = this.reflector.getAllAndOverride<Access | undefined>(ACCESS, declarers);
    const request = context.switchToHttp().getRequest<MemberRequest>();
    if (access === undefined) return false;
    if (access === 'public') return true;
    if (access === 'gateway') {
      requireInternalToken(request, this.settings.TOOLGATE_INTERNAL_TOKEN);
      return true;
    }

    Object.assign(request, await this.authenticate(request));
    const { tenant } = request.params;
    if (access !== 'member') requireRole(request.member, access, tenant);
    if (tenant !== undefined) {
      await this.requireTenant(tenant, this.reflector.getAllAndOverride<TenantState>(TENANT_STATE, declarers));
    }
    return true;
  }

  /** For a request whose body is worth reading only if an operator sent it. */
  async requireOperator(request: MemberRequest): Promise<void> {
    requireRole((await this.authenticate(request)).member, ['admin', 'operator'], request.params.tenant);
  }

  /** A token wins over a cookie, and one that is refused does not fall back on it. */
  private async authenticate(request: MemberRequest): Promise<Pick<MemberRequest, 'member' | 'person'>> {
    const cookie = /^Bearer\b/i.test(request.headers.authorization ?? '') ? undefined : this.cookies.session(request);
    if (cookie === undefined) return { member: await this.memberships.withToken(bearerToken(request)) };
    const signedIn = await this.memberships.withCookie(cookie);
    if (!signedIn) throw new ToolgateError('invalid_api_key', 'The session has ended. Sign in again.');
    return signedIn;
  }

  private async requireTenant(name: string, state: TenantState = 'live'): Promise<void> {
    if (state === 'missing too' || (state === 'deleted too' && name === ALL_TENANTS)) return;
    const where = state === 'live' ? { name, deleted_at: null } : { name };
    if (!nameSchema.safeParse(name).success || (await this.database.tenant.count({ where })) === 0) {
      throw notFound('tenant', name);
    }
  }
}

export function requireRole(member: Member, roles: readonly Role[], tenant: string | undefined): void {
  if (hasRole(member, roles, tenant)) return;
  const place = tenant === undefined ? '' : ` in the tenant '${tenant}'`;
  throw new ToolgateError('forbidden', `This needs the role ${roles.join(' or ')}${place}.`);
}
