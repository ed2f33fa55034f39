import { Inject, Injectable } from '@nestjs/common';
import type { RunFacts } from '@toolgate/contracts';
import type { Settings } from '../core/settings';
import { SETTINGS } from '../core/tokens';
import { Database } from '../database/database';
import { inSeconds } from './database-clock';
import type { Input } from './run-operation';
import { scopeDigest } from './scope-digest';

const MAX_CALLED = 1000;

/** What rules see as `run`, carried from one turn of a named conversation to the next. */
@Injectable()
export class Conversations {
  constructor(
    private readonly database: Database,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async add({ scope, conversation, facts }: Input<'conversation'>): Promise<RunFacts> {
    const id = scopeDigest(scope, conversation);
    const [{ called, tainted } = facts] =
      facts.called.length === 0 && !facts.tainted
        ? await this.database.$queryRaw<RunFacts[]>`SELECT called, tainted FROM conversations WHERE id = ${id}`
        : await this.database.$queryRaw<RunFacts[]>`
            INSERT INTO conversations AS stored (id, tenant, called, tainted, expires_at)
            VALUES (${id}, ${scope.tenant}, ${facts.called.map((name) => JSON.stringify(name))}::text[], ${facts.tainted},
              ${inSeconds(this.settings.TOOLGATE_CONVERSATION_TTL_DAYS * 86_400)})
            ON CONFLICT (id) DO UPDATE SET called = stored.called || excluded.called,
              tainted = stored.tainted OR excluded.tainted, expires_at = excluded.expires_at
            RETURNING called, tainted`;

    const kept = withoutOldRepeats(called);
    if (kept.length < called.length) {
      // If another write came between, that one trims.
      await this.database.conversation.updateMany({
        where: { id, called: { equals: called } },
        data: { called: kept },
      });
    }
    return { called: kept.map((name) => JSON.parse(name) as string), tainted };
  }
}

/** A name's last mention always stays, so a rule that asks whether a tool was called keeps its answer. */
function withoutOldRepeats(called: string[]): string[] {
  let excess = called.length - MAX_CALLED;
  if (excess <= 0) return called;
  const last = new Map(called.map((name, index) => [name, index]));
  return called.filter((name, index) => last.get(name) === index || excess-- <= 0);
}
