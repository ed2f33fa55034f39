import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../../platform/database/database';
import { inSeconds, NOW } from '../../platform/database/database-clock';
import { SecretBox } from '../../platform/secrets/secret-box';

/** How long runs may name a list after it was sent. Each tenant's gateways then send it once more. */
const FRESH_SECONDS = 3600;

const contextOf = (id: string | undefined): string => `tool-lists/${id}`;

export function toolListId(tenant: string, digest: string): string {
  return hash('sha256', JSON.stringify([tenant, digest]), 'base64url');
}

/** The tools that runs began with. Most runs of a tenant have the same list, which is stored once. */
@Injectable()
export class ToolLists {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
  ) {
    box.register({ table: 'tool_lists', column: 'text', key: ['id'], context: (row) => contextOf(row.id) });
  }

  async store(tenant: string, id: string, text: string): Promise<void> {
    await this.database.$executeRaw`
      INSERT INTO tool_lists (id, tenant, text, fresh_until)
      VALUES (${id}, ${tenant}, ${this.box.seal(text, contextOf(id))}, ${inSeconds(FRESH_SECONDS)})
      ON CONFLICT (id) DO UPDATE SET fresh_until = excluded.fresh_until`;
  }

  async isFresh(tx: Transaction, id: string): Promise<boolean> {
    return (await tx.$executeRaw`SELECT FROM tool_lists WHERE id = ${id} AND fresh_until > ${NOW}`) > 0;
  }

  async ofRun(runId: string): Promise<string | null> {
    const [list] = await this.database.$queryRaw<{ id: string; text: string }[]>`
      SELECT id, text FROM tool_lists WHERE id = (SELECT tools FROM runs WHERE id = ${runId})`;
    return list ? this.box.open(list.text, contextOf(list.id)) : null;
  }
}
