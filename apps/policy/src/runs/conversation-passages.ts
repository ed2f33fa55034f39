import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { MAX_KEPT_CHARACTERS, type Passage } from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { ErasureMarks } from '../audit/erasure/erasure-marks';
import { Database } from '../platform/database/database';
import { inSeconds, NOW } from '../platform/database/database-clock';
import { SecretBox } from '../platform/secrets/secret-box';
import type { Settings } from '../platform/settings';
import type { Input } from './run-operation';
import { scopeDigest } from './scope-digest';

/** A row counts as at least this many characters, which bounds the rows of one conversation. */
const MIN_SIZE = 500;

interface Stored {
  version: 1;
  passages: Passage[];
}

const contextOf = (id: string | undefined): string => `passages/${id}`;

/** The latest texts of named conversations, in which `trusted()` looks for a value. */
@Injectable()
export class ConversationPassages {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
    private readonly marks: ErasureMarks,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {
    box.register({ table: 'passages', column: 'text', key: ['id'], context: (row) => contextOf(row.id) });
  }

  /** Drops the oldest rows once the newer ones fill the conversation's room. */
  async keep({ scope, conversation: name, passages, arrived_at }: Input<'keepPassages'>): Promise<void> {
    const [id, conversation] = [randomUUID(), scopeDigest(scope, name)];
    const text = JSON.stringify({ version: 1, passages } satisfies Stored);
    const size = Math.max(text.length, MIN_SIZE);
    await this.database.$executeRaw`
      WITH dropped AS (
        DELETE FROM passages WHERE id IN (
          SELECT id FROM (
            SELECT id, sum(size) OVER (ORDER BY seq DESC) - size AS newer FROM passages WHERE conversation = ${conversation}
          ) AS sized WHERE newer >= ${MAX_KEPT_CHARACTERS}))
      INSERT INTO passages (id, tenant, "user", conversation, size, text, expires_at)
      SELECT ${id}, ${scope.tenant}, ${JSON.stringify(scope.user)}, ${conversation}, ${size}::int,
        ${this.box.seal(text, contextOf(id))}, ${inSeconds(this.settings.TOOLGATE_CONVERSATION_TTL_DAYS * 86_400)}
      WHERE ${await this.marks.notCovered({ ...scope, arrived_at })}`;
  }

  async read({ scope, conversation }: Input<'passages'>): Promise<Passage[]> {
    const rows = await this.database.$queryRaw<{ id: string; text: string }[]>`
      SELECT id, text FROM passages WHERE conversation = ${scopeDigest(scope, conversation)} AND expires_at > ${NOW}
      ORDER BY seq`;
    return rows.flatMap(({ id, text }) => (JSON.parse(this.box.open(text, contextOf(id))) as Stored).passages);
  }
}
