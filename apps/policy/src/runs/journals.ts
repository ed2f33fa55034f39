import { Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { SecretBox } from '../secrets/secret-box';

const contextOf = (runId: string | undefined): string => `runs/${runId}`;

/** The encrypted entries of runs. Callers check the scope first. */
@Injectable()
export class Journals {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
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

  async read(runId: string): Promise<string[]> {
    const rows = await this.database.$queryRaw<{ entries: string }[]>`
      SELECT entries FROM run_entries WHERE run_id = ${runId} ORDER BY seq`;
    return this.open(runId, rows);
  }

  open(runId: string, rows: readonly { entries: string | null }[]): string[] {
    return rows.flatMap(({ entries }) =>
      entries ? (JSON.parse(this.box.open(entries, contextOf(runId))) as string[]) : [],
    );
  }
}
