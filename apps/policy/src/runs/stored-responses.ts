import { Inject, Injectable } from '@nestjs/common';
import { SETTINGS } from '@toolgate/server';
import { ErasureMarks } from '../audit/erasure/erasure-marks';
import { Database } from '../platform/database/database';
import { inSeconds, NOW } from '../platform/database/database-clock';
import { PREPARED } from '../platform/database/statement-name';
import { SecretBox } from '../platform/secrets/secret-box';
import type { Settings } from '../platform/settings';
import type { Input } from './run-operation';
import { appDigest, optionalScopeDigest, scopeDigest } from './scope-digest';

const contextOf = (id: string | undefined): string => `responses/${id}`;

/** Responses that a later request may continue from. */
@Injectable()
export class StoredResponses {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
    private readonly marks: ErasureMarks,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {
    box.register({ table: 'stored_responses', column: 'text', key: ['id'], context: (row) => contextOf(row.id) });
  }

  async keep({ scope, id: name, text, arrived_at }: Input<'keepResponse'>): Promise<void> {
    const id = appDigest(scope, name);
    if (text === null) {
      await this.database.storedResponse.deleteMany({ where: { id, scope: scopeDigest(scope) } });
      return;
    }
    await this.database.direct.$executeRaw`${PREPARED}
      INSERT INTO stored_responses AS stored (id, tenant, scope, text, expires_at)
      SELECT ${id}, ${scope.tenant}, ${scopeDigest(scope)}, ${this.box.seal(JSON.stringify(text), contextOf(id))},
        ${inSeconds(this.settings.TOOLGATE_JOURNAL_TTL_SECONDS)}
      WHERE ${await this.marks.notCovered({ ...scope, arrived_at })}
      ON CONFLICT (id) DO UPDATE SET text = excluded.text, expires_at = excluded.expires_at
      WHERE stored.scope = excluded.scope`;
  }

  async read({ scope, id: name }: Input<'response'>): Promise<string | null> {
    const id = appDigest(scope, name);
    const [row] = await this.database.$queryRaw<{ text: string }[]>`
      SELECT text FROM stored_responses
      WHERE id = ${id} AND scope = COALESCE(${optionalScopeDigest(scope)}, scope) AND expires_at > ${NOW}`;
    return row ? (JSON.parse(this.box.open(row.text, contextOf(id))) as string) : null;
  }
}
