import { Injectable } from '@nestjs/common';
import { column } from '../../platform/database/column';
import { Database, type Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';

export interface Definition {
  fingerprint: string;
  /** JSON text. */
  definition: string;
}

/** The tool definition behind each fingerprint. The first one stored stays. */
@Injectable()
export class Definitions {
  constructor(private readonly database: Database) {}

  async store(tx: Statements, tenant: string, definitions: readonly Definition[]): Promise<void> {
    if (definitions.length === 0) return;
    const fingerprints = definitions.map(({ fingerprint }) => JSON.stringify(fingerprint));
    const texts = definitions.map(({ definition }) => JSON.stringify(definition));
    // In one order, so that two writers cannot wait on each other.
    await tx.$executeRaw`${PREPARED}
      INSERT INTO tool_definitions (tenant, fingerprint, definition)
      SELECT ${tenant}, * FROM unnest(${column('text', fingerprints)}, ${column('text', texts)}) ORDER BY 2
      ON CONFLICT DO NOTHING`;
  }

  /** JSON text, or null. */
  async find(tenant: string, fingerprint: string): Promise<string | null> {
    const row = await this.database.toolDefinition.findUnique({
      where: { tenant_fingerprint: { tenant, fingerprint: JSON.stringify(fingerprint) } },
    });
    return row && (JSON.parse(row.definition) as string);
  }
}
