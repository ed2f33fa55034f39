import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError, type Member, type RoleGrant, type SignInSettings } from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { Database } from '../database/database';
import type { Settings } from '../settings';
import type { KnownMember } from './access';
import { hashToken, isOneOf } from './bearer-token';
import { FIRST_ADMIN, memberView } from './member-view';
import { grantsOfGroups, readPerson, type Person } from './person';

/** Finds members, whether they have a token or sign in. Nothing is cached, so a change applies to the next request. */
@Injectable()
export class Memberships {
  constructor(
    private readonly database: Database,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async withToken(token: string): Promise<Member> {
    if (isOneOf(token, this.settings.TOOLGATE_ADMIN_TOKEN)) return FIRST_ADMIN;
    const row = await this.database.member.findUnique({ where: { hash: hashToken(token) } });
    if (!row) throw new ToolgateError('invalid_api_key', "The token is not a member's token.");
    if (row.expires_at && row.expires_at <= new Date())
      throw new ToolgateError('invalid_api_key', 'The token has expired.');
    return memberView(row);
  }

  /** Null unless the cookie is that of a live session. */
  withCookie(cookie: string): Promise<{ member: Member; person: Person } | null> {
    return this.signedIn({ hash: hashToken(cookie) });
  }

  /** A member as they are now. Null for one who is removed, has expired or is signed in nowhere. */
  async withId(id: string): Promise<KnownMember | null> {
    if (id === FIRST_ADMIN.id) return { ...FIRST_ADMIN, claims: {} };
    const row = await this.database.member.findUnique({ where: { id } });
    if (row) return row.expires_at && row.expires_at <= new Date() ? null : { ...memberView(row), claims: {} };
    const signedIn = await this.signedIn({ member_id: id });
    return signedIn && { ...signedIn.member, claims: signedIn.person.claims };
  }

  async grantsOf(id: string): Promise<RoleGrant[]> {
    return (await this.withId(id))?.grants ?? [];
  }

  private async signedIn(
    which: { hash: string } | { member_id: string },
  ): Promise<{ member: Member; person: Person } | null> {
    // In this order, a session that a new issuer ends is never judged by that issuer's grants.
    const signIn = await this.database.signIn.findFirst();
    const row = await this.database.memberSession.findFirst({
      where: { ...which, expires_at: { gt: new Date() } },
      orderBy: { created_at: 'desc' },
    });
    if (!signIn || !row) return null;
    const person = readPerson(row);
    const grants = grantsOfGroups(person.groups, (signIn.settings as SignInSettings).grants);
    if (grants.length === 0) return null;
    const { name, groups } = person;
    return { member: { id: row.member_id, name, grants, groups, expires_at: row.expires_at.toISOString() }, person };
  }
}
