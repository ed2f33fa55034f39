import { Injectable } from '@nestjs/common';
import type { RunScope } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import { Database } from '../../platform/database/database';
import { STATEMENT_START } from '../../platform/database/database-clock';
import { lookupId } from '../../platform/database/lookup-id';
import { PREPARED } from '../../platform/database/statement-name';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { SecretBox } from '../../platform/secrets/secret-box';
import type { Input, Output } from '../run-operation';
import { scopeDigest } from '../scope-digest';

/** The most that one `recall` returns, in sealed bytes. The first journal is returned whatever its size. */
const MAX_RECALLED_BYTES = 64 * 2 ** 20;

const contextOf = (runId: string | undefined): string => `runs/${runId}`;

/** The encrypted entries of runs. */
@Injectable()
export class Journals {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
    private readonly keyedHash: KeyedHash,
  ) {
    box.register({
      table: 'run_entries',
      column: 'entries',
      key: ['run_id', 'seq'],
      context: (row) => contextOf(row.run_id),
    });
  }

  /** The value of one row of `run_entries`, or null if there is nothing to store. */
  seal(runId: string, entries: readonly string[]): string | null {
    return entries.length === 0 ? null : this.box.seal(JSON.stringify(entries), contextOf(runId));
  }

  /** A run's entries, in order. The caller has checked the run's scope. */
  async read(runId: string): Promise<string[]> {
    const rows = await this.database.$queryRaw<{ entries: string }[]>`
      SELECT entries FROM run_entries WHERE run_id = ${runId} ORDER BY seq`;
    return rows.flatMap(({ entries }) => this.open(runId, entries));
  }

  /** The stored form of each digest of an answer. Call it outside any transaction. */
  answerIds(scope: RunScope, answers: readonly string[]): Promise<string[]> {
    return Promise.all(answers.map((answer) => this.keyedHash.of(scopeDigest(scope, answer))));
  }

  async recall({ scope, unanswered = [], run_ids, ...input }: Input<'recall'>): Promise<Output<'recall'>> {
    const answers = [...unanswered, ...input.answers];
    const ids = await this.answerIds(scope, answers);
    const found = await this.database.direct.$queryRaw<{ place: number; run_id: string }[]>`${PREPARED}
      SELECT place::int, run_id FROM unnest(${column('text', ids)}) WITH ORDINALITY wanted (id, place), LATERAL (
        SELECT run_id FROM run_answers, LATERAL (SELECT * FROM runs WHERE id = run_id OFFSET 0) runs
        WHERE answer = wanted.id AND expires_at > ${STATEMENT_START} AND (place > ${unanswered.length}
          OR status NOT IN ('completed', 'round_limit') OR (fingerprint IS NOT NULL AND NOT delivered
            AND (attended_until IS NULL OR attended_until <= ${STATEMENT_START})))
        LIMIT 2) run
      ORDER BY place`;
    const named = run_ids.map(lookupId);
    const wanted = [...new Set([...named, ...found.map(({ run_id }) => run_id)])];
    return {
      answers: found.map(({ place, run_id }) => ({ answer: answers[place - 1] as string, run_id })),
      journals: wanted.length === 0 ? [] : await this.readMany(scope, wanted, new Set(named).size),
    };
  }

  /** The first `finishedOnly` of the runs are left out unless they are finished. */
  private async readMany(
    scope: RunScope,
    runIds: string[],
    finishedOnly: number,
  ): Promise<Output<'recall'>['journals']> {
    const rows = await this.database.$queryRaw<{ run_id: string; entries: string }[]>`
      WITH sized AS (
        SELECT id, place, sum(bytes) OVER (ORDER BY place) - bytes AS before
        FROM unnest(${runIds}::text[]) WITH ORDINALITY wanted (id, place) JOIN runs USING (id),
          LATERAL (SELECT sum(octet_length(entries)) AS bytes FROM run_entries WHERE run_id = id) size
        WHERE scope = ${scopeDigest(scope)} AND expires_at > ${STATEMENT_START}
          AND (place > ${finishedOnly} OR status IN ('completed', 'round_limit')))
      SELECT run_id, entries FROM sized JOIN run_entries ON run_id = id
      WHERE before < ${MAX_RECALLED_BYTES} ORDER BY place, seq`;
    const journals: Output<'recall'>['journals'] = [];
    for (const { run_id, entries } of rows) {
      if (journals.at(-1)?.run_id !== run_id) journals.push({ run_id, entries: [] });
      for (const entry of this.open(run_id, entries)) journals.at(-1)?.entries.push(entry);
    }
    return journals;
  }

  private open(runId: string, sealed: string): string[] {
    return JSON.parse(this.box.open(sealed, contextOf(runId))) as string[];
  }
}
