import { Injectable } from '@nestjs/common';
import { invalidField, type Page, type PageQuery, type ToolChanges, type UnacceptedTool } from '@toolgate/contracts';
import { parseJson } from '@toolgate/exact-json';
import { ConfigChanges, type Author } from '../../changes/config-changes';
import { Database } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { isToolRow, nameOf } from '../tool-memory';
import { acceptDefinitions } from './accept-definitions';
import { readSourceWithPins } from './stored-pins';

const UNACCEPTED = { accepted: false, OR: [{ listed: true }, { personal: true }] };

/** An operator's review of new and changed definitions. */
@Injectable()
export class DefinitionReviews {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
  ) {}

  /**
   * Reads stored definitions and not a live listing, so it includes those that only a user's own credentials can list.
   */
  async unaccepted(tenant: string, label: string, query: PageQuery): Promise<Page<UnacceptedTool>> {
    if ((await this.database.source.count({ where: { tenant, name: label } })) === 0) throw notFound('source', label);
    const where = { tenant, source: label };
    const rows = await this.database.pin.findMany({
      where: { ...where, ...UNACCEPTED, fingerprint: { gt: cursorPosition(query) } },
      orderBy: { fingerprint: 'asc' },
      take: query.limit + 1,
    });
    const earlier = await this.database.pin.findMany({
      where: { ...where, accepted: true, tool: { in: rows.map((row) => row.tool) } },
    });
    const accepted = new Map(earlier.map((row) => [row.tool, row]));
    return toPage(
      rows,
      query,
      (row) => row.fingerprint,
      (row) => {
        const previous = accepted.get(row.tool);
        return {
          kind: isToolRow(row) ? 'tool' : 'instructions',
          name: nameOf(row),
          fingerprint: row.fingerprint,
          definition: parseJson(row.definition),
          pin: previous ? 'changed' : 'new',
          previous: previous ? { fingerprint: previous.fingerprint, definition: parseJson(previous.definition) } : null,
          personal: row.personal,
          seen_at: row.seen_at.toISOString(),
        };
      },
    );
  }

  /** How many of those each of a tenant's sources has. No server is asked. */
  async counts(tenant: string): Promise<ToolChanges> {
    const counts = await this.database.pin.groupBy({
      by: 'source',
      where: { tenant, ...UNACCEPTED },
      orderBy: { source: 'asc' },
      _count: true,
    });
    const where = { tenant, settings: { path: ['pin'], equals: true } };
    const rows = await this.database.source.findMany({ where, select: { name: true } });
    const pinned = new Set(rows.map(({ name }) => name));
    return { data: counts.map(({ source, _count: count }) => ({ source, count, pinned: pinned.has(source) })) };
  }

  /** Returns all the fingerprints that are then accepted. */
  accept(author: Author, label: string, fingerprints: string[]): Promise<string[]> {
    return this.changes.apply(author, async (change) => {
      const { tx, tenant } = change;
      const source = await readSourceWithPins(tx, tenant, label);
      if (!source) throw notFound('source', label);
      const byFingerprint = new Map(source.pins.map((pin) => [pin.fingerprint, pin]));
      const chosen = fingerprints.map((fingerprint, index) => {
        const pin = byFingerprint.get(fingerprint);
        if (!pin) throw invalidField(`fingerprints[${index}]`, 'the source has listed no such definition');
        return pin;
      });
      await acceptDefinitions(change, label, source.pins, chosen);
      const where = { tenant, source: label, accepted: true };
      const pins = await tx.pin.findMany({ where, select: { fingerprint: true }, orderBy: { fingerprint: 'asc' } });
      return pins.map((pin) => pin.fingerprint);
    });
  }
}
