import { Inject, Injectable } from '@nestjs/common';
import { invalidField, type Pause, type PauseStore } from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { erasedMeanwhile, ErasureMarks } from '../audit/erasure/erasure-marks';
import { AuditLog } from '../audit/log/audit-log';
import { refOf } from '../audit/log/ref-of';
import { Database, Prisma, type Transaction } from '../platform/database/database';
import { inSeconds, NOW } from '../platform/database/database-clock';
import { lookupId } from '../platform/database/lookup-id';
import { NoticeBus } from '../platform/notice-bus';
import { SecretBox } from '../platform/secrets/secret-box';
import type { Settings } from '../platform/settings';
import { appDigest, optionalScopeDigest, scopeDigest, type AppScope } from './scope-digest';

type Contents = Pick<Pause, 'text' | 'answers' | 'next'>;

interface Row extends Pick<Pause, 'id' | 'status'> {
  sealed: string;
  created_at: Date;
  expires_at: Date;
}

const STATUS = Prisma.sql`CASE WHEN ended THEN 'ended' WHEN alive_until <= ${NOW} THEN 'lost' WHEN taken THEN 'taken'
  WHEN expires_at <= ${NOW} OR EXISTS (SELECT FROM runs WHERE runs.id = run_id AND runs.status = 'withdrawn')
  THEN 'expired' WHEN unanswered = 0 THEN 'answered' ELSE 'waiting' END`;
const COLUMNS = Prisma.sql`id, ${STATUS} AS status, sealed, created_at, expires_at`;

const contextOf = (id: string | undefined): string => `pauses/${id}`;

/** The `PauseStore` port. */
@Injectable()
export class Pauses implements PauseStore {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
    private readonly marks: ErasureMarks,
    private readonly log: AuditLog,
    private readonly notices: NoticeBus,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {
    box.register({ table: 'pauses', column: 'sealed', key: ['id'], context: (row) => contextOf(row.id) });
  }

  create: PauseStore['create'] = async ({ scope, id, run_id, text, questions, wait_ms, alive_ms, arrived_at }) => {
    const { TOOLGATE_JOURNAL_TTL_SECONDS: lifetime, TOOLGATE_APPROVAL_TTL_SECONDS: wait } = this.settings;
    const sealed = this.seal(id, { text, answers: Array<null>(questions).fill(null), next: null });
    const [row] = await this.database.$queryRaw<Row[]>`
      INSERT INTO pauses (id, tenant, app, scope, user_digest, run_id, sealed, unanswered, alive_until, expires_at)
      SELECT ${id}, ${scope.tenant}, ${appDigest(scope)}, ${scopeDigest(scope)},
        ${scope.user === null ? null : refOf(scope.tenant, scope.user)}, ${run_id}, ${sealed}, ${questions}::int,
        ${alive_ms === null ? null : inSeconds(alive_ms / 1000)}::timestamptz,
        ${inSeconds(wait_ms === null ? wait + lifetime : wait_ms / 1000)}
      WHERE ${await this.marks.notCovered({ ...scope, arrived_at })}
      RETURNING ${COLUMNS}`;
    if (!row) throw erasedMeanwhile();
    return this.open(row);
  };

  read: PauseStore['read'] = async ({ scope, id }) => {
    const [row] = await this.database.$queryRaw<Row[]>`SELECT ${COLUMNS} FROM pauses WHERE ${named(scope, id)}`;
    return row ? this.open(row) : null;
  };

  ofRun: PauseStore['ofRun'] = async ({ scope, run_id }) => {
    const rows = await this.database.$queryRaw<Row[]>`
      SELECT ${COLUMNS} FROM pauses WHERE run_id = ${lookupId(run_id)} AND ${within(scope)} AND ${STATUS} = 'waiting'
      ORDER BY created_at, id`;
    return rows.map((row) => this.open(row));
  };

  answer: PauseStore['answer'] = async ({ scope, id, answers: given }) => {
    await this.change(scope, id, async (tx, { status, text, answers: before }) => {
      if (status !== 'waiting') return false;
      const answers = before.map((answer, at) => answer ?? given[at] ?? null);
      const unanswered = answers.filter((answer) => answer === null).length;
      const sealed = this.seal(id, { text, answers, next: null });
      await tx.$executeRaw`UPDATE pauses SET sealed = ${sealed}, unanswered = ${unanswered} WHERE id = ${id}`;
      return true;
    });
    return this.read({ scope, id });
  };

  take: PauseStore['take'] = async ({ scope, id, alive_ms, intent }) => {
    if (intent && intent.tenant !== scope.tenant) throw invalidField('intent', "must be the scope's tenant's");
    const taken = await this.change(scope, id, async (tx, { status }) => {
      if (status !== 'answered') return false;
      await tx.$executeRaw`
        UPDATE pauses SET taken = true, alive_until = COALESCE(alive_until, ${inSeconds(alive_ms / 1000)})
        WHERE id = ${id}`;
      if (intent) await this.log.append(tx, [intent]);
      return true;
    });
    return { taken };
  };

  keepAlive: PauseStore['keepAlive'] = async ({ scope, id, alive_ms }) => {
    await this.database.$executeRaw`
      UPDATE pauses SET alive_until = ${inSeconds(alive_ms / 1000)} WHERE ${named(scope, id)} AND alive_until > ${NOW}`;
    return {};
  };

  end: PauseStore['end'] = async ({ scope, id, next, unless_taken }) => {
    const ended = await this.change(scope, id, async (tx, { status, text, answers }) => {
      if (status === 'ended' || (unless_taken && (status === 'taken' || status === 'lost'))) return false;
      const sealed = this.seal(id, { text, answers, next });
      await tx.$executeRaw`UPDATE pauses SET sealed = ${sealed}, ended = true WHERE id = ${id}`;
      return true;
    });
    return { ended };
  };

  expire: PauseStore['expire'] = async ({ scope, id }) => {
    await this.database.$executeRaw`UPDATE pauses SET expires_at = LEAST(expires_at, ${NOW}) WHERE ${named(scope, id)}`;
    this.notices.publish({ type: 'pause_changed', id });
    return {};
  };

  /** Runs `write` with the pause locked. It tells whether it changed anything. */
  private async change(
    scope: AppScope,
    id: string,
    write: (tx: Transaction, pause: Pause) => Promise<boolean>,
  ): Promise<boolean> {
    const changed = await this.database.$transaction(async (tx) => {
      const [row] = await tx.$queryRaw<Row[]>`SELECT ${COLUMNS} FROM pauses WHERE ${named(scope, id)} FOR UPDATE`;
      return row !== undefined && write(tx, this.open(row));
    });
    if (changed) this.notices.publish({ type: 'pause_changed', id });
    return changed;
  }

  private seal(id: string, contents: Contents): string {
    return this.box.seal(JSON.stringify({ version: 1, ...contents }), contextOf(id));
  }

  private open({ id, status, sealed, created_at, expires_at }: Row): Pause {
    const { text, answers, next } = JSON.parse(this.box.open(sealed, contextOf(id))) as Contents;
    const times = { created_at: created_at.toISOString(), expires_at: expires_at.toISOString() };
    return { id, status, text, answers, next, ...times };
  }
}

function within(scope: AppScope): Prisma.Sql {
  return Prisma.sql`app = ${appDigest(scope)} AND scope = COALESCE(${optionalScopeDigest(scope)}, scope)`;
}

function named(scope: AppScope, id: string): Prisma.Sql {
  return Prisma.sql`id = ${lookupId(id)} AND ${within(scope)}`;
}
