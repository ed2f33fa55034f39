import { Inject, Injectable } from '@nestjs/common';
import type { ToolMemory } from '@toolgate/contracts';
import { listingDigest } from '@toolgate/discovery';
import { SETTINGS } from '@toolgate/server';
import { Definitions } from '../../audit/log/definitions';
import { ConfigChanges, type Change } from '../../changes/config-changes';
import { Database } from '../../platform/database/database';
import type { Settings } from '../../platform/settings';
import { Webhooks } from '../../webhooks/webhooks';
import { dropDiscovery } from '../drop-discovery';
import { isToolRow, nameOf, NO_MEMORY, toolMemory } from '../tool-memory';
import { compareListing, type Difference } from './compare-listing';
import { hintsIn, kindField, type ListedTool } from './listed-tool';
import { forgetMissed, loggedDefinition, readSourceWithPins, type SourceWithPins } from './stored-pins';

/** The author, in the audit log, of a change that no member made. */
const DISCOVERY = '(discovery)';

/**
 * Webhook events for one listing. Every tenant's changes wait while they are written, and the audit log names all the
 * tools anyway.
 */
const MAX_WEBHOOKS = 100;

/**
 * How many changes to one source's listing are announced in an hour, by who saw them. Each makes gateways load a
 * snapshot, and some servers never list the same thing twice.
 */
const HOURLY_LIMITS = { user: 10, gateway: 30, operator: Infinity };
const HOUR_MS = 3_600_000;

export interface SeenListing {
  tools: readonly ListedTool[];
  /** `user`: with a request's own headers, or one person's own credential. */
  by: keyof typeof HOURLY_LIMITS;
  /** The source's generation when the listing began. One from an earlier generation is out of date. */
  generation?: number;
}

/** Remembers what each source lists, and tells of each change. */
@Injectable()
export class Listings {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly definitions: Definitions,
    private readonly webhooks: Webhooks,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  /** The first listing is accepted whole, and nothing after it. Returns what is then remembered. */
  async observe(tenant: string, label: string, seen: SeenListing): Promise<ToolMemory> {
    const known = await readSourceWithPins(this.database, tenant, label);
    if (!known) return NO_MEMORY;
    if (!differenceToStore(known, seen)) return toolMemory(known);

    return this.changes.apply({ tenant, member: DISCOVERY }, async (change) => {
      const source = await readSourceWithPins(change.tx, tenant, label);
      const difference = source && differenceToStore(source, seen);
      if (difference) {
        await this.store(change, source, seen, difference);
        if (source.has_baseline) await this.announce(change, source, seen, difference);
        else if (source.pin) {
          change.record({
            action: 'pin',
            kind: 'source',
            name: label,
            after: { tools: seen.tools.map(loggedDefinition) },
          });
        }
      }
      const after = await readSourceWithPins(change.tx, tenant, label);
      return after ? toolMemory(after) : NO_MEMORY;
    });
  }

  private async store(
    change: Change,
    source: SourceWithPins,
    seen: SeenListing,
    difference: Difference,
  ): Promise<void> {
    const { tx, tenant } = change;
    const { unseen, entered, left, changes } = difference;
    const personal = seen.by === 'user';
    const where = { tenant, source: source.name };
    const data = unseen.map((tool) => ({
      ...where,
      fingerprint: tool.fingerprint,
      tool: JSON.stringify(tool.name),
      definition: tool.definition,
      hints: hintsIn(tool),
      accepted: !source.has_baseline,
      listed: !personal,
      personal,
    }));
    await tx.pin.createMany({ data });
    await this.definitions.store(tx, tenant, unseen);
    await tx.source.updateMany({
      where: { tenant, name: source.name },
      data: { has_baseline: true, listing: personal ? undefined : listingDigest(seen.tools) },
    });
    if (!source.has_baseline) return;

    const mark = (pins: { fingerprint: string }[], flags: object): Promise<unknown> =>
      tx.pin.updateMany({ where: { ...where, fingerprint: { in: pins.map((pin) => pin.fingerprint) } }, data: flags });
    if (!personal) {
      const gone = new Set(changes.flatMap(({ tool, fingerprint }) => (fingerprint === null ? tool : [])));
      await mark(entered, { listed: true, personal: false });
      await mark(left, { listed: false });
      await mark(
        left.filter((pin) => isToolRow(pin) && gone.has(nameOf(pin))),
        { missed: true },
      );
      await forgetMissed(tx, tenant, source.name, 'returned');
    }
    // A server that never lists the same thing twice must not fill the table.
    await tx.$executeRaw`
      DELETE FROM pins WHERE tenant = ${tenant} AND source = ${source.name} AND fingerprint IN (
        SELECT fingerprint FROM pins WHERE tenant = ${tenant} AND source = ${source.name} AND NOT accepted AND NOT listed
        ORDER BY missed DESC, seen_at DESC OFFSET ${this.settings.TOOLGATE_MAX_TOOLS_PER_SOURCE})`;
  }

  private async announce(
    change: Change,
    source: SourceWithPins,
    seen: SeenListing,
    difference: Difference,
  ): Promise<void> {
    const { tx, tenant } = change;
    const { name } = source;
    const { changes, left } = difference;
    if (changes.length === 0 || !mayAnnounce(source, seen)) return;
    const announced = announcedLately(source);
    await tx.source.updateMany({
      where: { tenant, name },
      data: { announced: announced + 1, announced_since: announced === 0 ? new Date() : undefined },
    });
    for (const data of changes.slice(0, MAX_WEBHOOKS)) {
      await this.webhooks.emit(tx, tenant, 'tool.changed', { source: name, ...data, ...kindField(data.tool) });
    }
    // A gateway that kept its list would go on calling what is now hidden, or hiding what is visible again.
    if (source.pin) await dropDiscovery(change, name);
    change.record({
      action: 'tool_changed',
      kind: 'source',
      name,
      before: left.length > 0 ? { tools: left.map((pin) => loggedDefinition({ ...pin, name: nameOf(pin) })) } : null,
      after: {
        tools: changes.flatMap(({ tool, fingerprint }) =>
          fingerprint ? loggedDefinition({ name: tool, fingerprint }) : [],
        ),
      },
    });
  }
}

/** Null if there is nothing to store. A change that may not be announced yet is left for a later listing to find. */
function differenceToStore(source: SourceWithPins, seen: SeenListing): Difference | null {
  if ((seen.generation ?? Infinity) < source.generation) return null;
  const personal = seen.by === 'user';
  const difference = compareListing(source.pins, seen.tools, personal);
  if (!source.has_baseline) return difference;
  // A personal listing is stored even past the limit: only that user's requests can show it again, and an operator must
  // be able to accept it.
  if (personal) return difference.unseen.length > 0 ? difference : null;
  if (difference.changes.length > 0) return mayAnnounce(source, seen) ? difference : null;
  return source.listing === listingDigest(seen.tools) ? null : difference;
}

const mayAnnounce = (source: SourceWithPins, { by }: SeenListing): boolean =>
  announcedLately(source) < HOURLY_LIMITS[by];

const announcedLately = ({ announced, announced_since: since }: SourceWithPins): number =>
  since && Date.now() - since.getTime() < HOUR_MS ? announced : 0;
