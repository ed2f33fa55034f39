import { Injectable } from '@nestjs/common';
import type { Change } from '../changes/config-changes';
import { Issuers } from '../issuers/issuers';
import { Sources } from '../sources/sources';
import { keyRecord } from './keys/key-view';

/** Takes a deleted source out of every `attach`, so that a later one with its label is not offered unasked. */
@Injectable()
export class SourceDetachment {
  constructor(
    sources: Sources,
    private readonly issuers: Issuers,
  ) {
    sources.onRemoval((change, label) => this.detach(change, label));
  }

  private async detach(change: Change, label: string): Promise<void> {
    const { tx, tenant, revision } = change;
    const without = ({ attach }: { attach: string[] }): string[] => attach.filter((other) => other !== label);

    const where = { tenant, settings: { path: ['attach'], array_contains: [label] } };
    for (const row of await tx.key.findMany({ where, orderBy: { created_at: 'asc' } })) {
      const before = keyRecord(row);
      const settings = { ...(row.settings as object), attach: without(before) };
      const after = keyRecord(await tx.key.update({ where: { id: row.id }, data: { settings, revision } }));
      change.record({ action: 'update', kind: 'key', name: row.name, before, after });
    }
    for (const issuer of await this.issuers.all(tx, tenant)) {
      await this.issuers.write(change, issuer.name, { ...issuer.config, attach: without(issuer.config) }, issuer);
    }
  }
}
