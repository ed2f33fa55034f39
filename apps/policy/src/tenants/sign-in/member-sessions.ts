import { Injectable } from '@nestjs/common';
import {
  newId,
  type MemberSession,
  type MemberSessionQuery,
  type Page,
  type SignInSettings,
} from '@toolgate/contracts';
import { ConfigChanges, type Author, type Change } from '../../changes/config-changes';
import { authorOf } from '../../changes/current-author';
import type { MemberSession as SessionRow } from '../../generated/client';
import { hashToken } from '../../platform/access/bearer-token';
import { grantsOfGroups, readPerson, type Person } from '../../platform/access/person';
import { Database, type Transaction } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';

/** A member's oldest session ends when one more begins. */
const MAX_PER_MEMBER = 20;

const live = (): { expires_at: { gt: Date } } => ({ expires_at: { gt: new Date() } });

/** The browsers in which members have signed in. Only a hash of each cookie is stored. */
@Injectable()
export class MemberSessions {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
  ) {}

  async list(query: MemberSessionQuery): Promise<Page<MemberSession>> {
    const where = { ...live(), id: { gt: cursorPosition(query) }, member_id: query.member_id };
    const rows = await this.database.memberSession.findMany({ where, orderBy: { id: 'asc' }, take: query.limit + 1 });
    const { grants = [] } = ((await this.database.signIn.findFirst())?.settings ?? {}) as Partial<SignInSettings>;
    return toPage(
      rows,
      query,
      (row) => row.id,
      (row) => sessionView(row, grants),
    );
  }

  /** Gives the cookie. */
  async begin(change: Change, member_id: string, person: Person, settings: SignInSettings): Promise<string> {
    const { memberSession: table } = change.tx;
    const created_at = new Date();
    const surplus = await table.findMany({
      where: { member_id },
      select: { id: true },
      orderBy: { created_at: 'desc' },
      skip: MAX_PER_MEMBER - 1,
    });
    await table.deleteMany({ where: { OR: [{ expires_at: { lte: created_at } }, ...surplus] } });

    const cookie = newId('tgs');
    const expires_at = new Date(created_at.getTime() + settings.session_seconds * 1000);
    const data = { id: newId('ses'), hash: hashToken(cookie), member_id, created_at, expires_at };
    const row = await table.create({ data: { ...data, person: JSON.stringify(person) } });
    const { groups, ...session } = sessionView(row, settings.grants);
    change.record({
      action: 'create',
      kind: 'session',
      name: person.name,
      after: { ...session, issuer: settings.issuer },
    });
    return cookie;
  }

  async signOut(cookie: string): Promise<void> {
    const row = await this.database.memberSession.findUnique({ where: { hash: hashToken(cookie) } });
    if (row) await this.end(authorOf({ id: row.member_id, name: readPerson(row).name }), [{ id: row.id }]);
  }

  /** Ends one session by its id, or all of a member's by theirs. */
  async revoke(author: Author, id: string): Promise<void> {
    if ((await this.end(author, [{ id }, { member_id: id }])) === 0) throw notFound('session', id);
  }

  async endAll(tx: Transaction): Promise<void> {
    await tx.memberSession.deleteMany();
  }

  /** Ends the sessions that these settings leave with no role, so that no later grant revives them, and shortens the rest. */
  async fitTo(tx: Transaction, { grants, session_seconds }: SignInSettings): Promise<void> {
    const rows = await tx.memberSession.findMany({ select: { id: true, person: true } });
    const roleless = rows.filter((row) => grantsOfGroups(readPerson(row).groups, grants).length === 0);
    await tx.memberSession.deleteMany({ where: { id: { in: roleless.map(({ id }) => id) } } });
    await tx.$executeRaw`
      UPDATE member_sessions SET expires_at = LEAST(expires_at, created_at + make_interval(secs => ${session_seconds}::float8))`;
  }

  private end(author: Author, anyOf: ({ id: string } | { member_id: string })[]): Promise<number> {
    return this.changes.apply(author, async (change) => {
      const rows = await change.tx.memberSession.findMany({ where: { ...live(), OR: anyOf } });
      await change.tx.memberSession.deleteMany({ where: { OR: anyOf } });
      for (const { id, member_id, person } of rows) {
        change.record({
          action: 'delete',
          kind: 'session',
          name: readPerson({ person }).name,
          before: { id, member_id },
        });
      }
      return rows.length;
    });
  }
}

function sessionView(row: SessionRow, grants: SignInSettings['grants']): MemberSession {
  const { name, subject, groups } = readPerson(row);
  return {
    id: row.id,
    member_id: row.member_id,
    name,
    subject,
    groups,
    grants: grantsOfGroups(groups, grants),
    created_at: row.created_at.toISOString(),
    expires_at: row.expires_at.toISOString(),
  };
}
