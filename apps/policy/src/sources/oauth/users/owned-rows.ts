import type { SecretBox } from '../../../platform/secrets/secret-box';
import type { StoredSource } from '../oauth-sealing';

type RowKey = Record<'tenant' | 'source' | 'owner', string>;

/** The `sealed` column of a table whose rows each belong to one owner. Copied to another's row, it does not open. */
export class OwnedRows<Value> {
  constructor(
    private readonly box: SecretBox,
    private readonly table: 'connections' | 'connection_attempts',
  ) {
    const reads = ['tenant', 'source', 'owner'];
    box.register({ table, column: 'sealed', key: ['id'], reads, context: (row) => this.context(row as RowKey) });
  }

  seal({ tenant, label, binding }: StoredSource, owner: string, value: Value): string {
    return this.box.seal(JSON.stringify({ binding, value }), this.context({ tenant, source: label, owner }));
  }

  /** `binding` is that of the source when the value was sealed. */
  read(row: RowKey & { sealed: string }): { binding: string; value: Value } {
    return JSON.parse(this.box.open(row.sealed, this.context(row))) as { binding: string; value: Value };
  }

  private context({ tenant, source, owner }: RowKey): string {
    return `${this.table}/${tenant}/${source}/${owner}`;
  }
}
