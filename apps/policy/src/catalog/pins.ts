import { Inject, Injectable } from '@nestjs/common';
import { invalidField, ToolgateError } from '@toolgate/contracts';
import { Definitions } from '../audit/definitions';
import { ConfigChanges, type Author, type Change } from '../changes/config-changes';
import type { Settings } from '../core/settings';
import { SETTINGS } from '../core/tokens';
import { Database, type Transaction } from '../database/database';
import { dropDiscovery, Sources } from '../sources/sources';
import { Webhooks } from '../webhooks/webhooks';
import type { ListedTool } from './listed-tool';

/** Stands in the log for a change that no member made. */
const DISCOVERY = '(discovery)';

/** For one listing. Every tenant's changes wait while they are written; the log names all the tools. */
const MAX_ANNOUNCEMENTS = 100;

interface PinState {
  /** Whether the first listing has been recorded. */
  pinned: boolean;
  pins: { fingerprint: string; tool: string; accepted: boolean }[];
}

/** The definitions that each pinned source has listed, and which of them are accepted. */
@Injectable()
export class Pins {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly sources: Sources,
    private readonly definitions: Definitions,
    private readonly webhooks: Webhooks,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  /**
   * The first listing is accepted whole. After it, each definition that was never seen is held and announced, once.
   * Returns the accepted fingerprints, or null if the source is not pinned.
   */
  async observe(tenant: string, label: string, tools: readonly ListedTool[]): Promise<string[] | null> {
    const known = await readState(this.database, tenant, label);
    if (!known || (known.pinned && unseen(known, tools).length === 0)) return known && acceptedOf(known);

    return this.changes.apply({ tenant, member: DISCOVERY }, async (change) => {
      const state = await readState(change.tx, tenant, label);
      if (!state) return null;
      const fresh = unseen(state, tools);
      await this.store(change, label, fresh, !state.pinned);
      if (state.pinned) {
        if (fresh.length > 0) await this.announce(change, label, state, fresh);
        return acceptedOf(state);
      }
      await change.tx.source.updateMany({ where: { tenant, name: label }, data: { pinned: true } });
      change.record({ action: 'pin', kind: 'source', name: label, after: { tools: fresh.map(identify) } });
      return fresh.map((tool) => tool.fingerprint).sort();
    });
  }

  /** Each accepted definition replaces the one that its tool had. Returns all that are then accepted. */
  accept(author: Author, label: string, fingerprints: string[]): Promise<string[]> {
    return this.changes.apply(author, async (change) => {
      const { tx, tenant } = change;
      await this.sources.require(tx, tenant, label);
      const state = await readState(tx, tenant, label);
      if (!state) throw new ToolgateError('conflict', `The source '${label}' is not pinned. Set 'pin' to true first.`);
      const byFingerprint = new Map(state.pins.map((pin) => [pin.fingerprint, pin]));
      const chosen = fingerprints.map((fingerprint, index) => {
        const pin = byFingerprint.get(fingerprint);
        if (!pin) throw invalidField(`fingerprints[${index}]`, 'the source has listed no such definition');
        return pin;
      });
      const added = new Set(chosen.filter((pin) => !pin.accepted));
      if (added.size === 0) return acceptedOf(state);

      const [kept, tools] = [new Set(chosen), new Set([...added].map((pin) => pin.tool))];
      const replaced = state.pins.filter((pin) => pin.accepted && tools.has(pin.tool) && !kept.has(pin));
      const where = { tenant, source: label };
      await tx.pin.deleteMany({ where: { ...where, fingerprint: { in: replaced.map((pin) => pin.fingerprint) } } });
      await tx.pin.updateMany({ where: { ...where, fingerprint: { in: fingerprints } }, data: { accepted: true } });
      await dropDiscovery(change, label);
      const [before, after] = [replaced, [...added]].map((pins) => ({
        tools: pins.map(({ tool, fingerprint }) => ({ name: JSON.parse(tool) as string, fingerprint })),
      }));
      change.record({ action: 'accept', kind: 'source', name: label, before, after });
      return acceptedOf((await readState(tx, tenant, label)) as PinState);
    });
  }

  private async store({ tx, tenant }: Change, source: string, tools: ListedTool[], accepted: boolean): Promise<void> {
    const data = tools.map(({ name, ...tool }) => ({ ...tool, tenant, source, tool: JSON.stringify(name), accepted }));
    await tx.pin.createMany({ data });
    await this.definitions.store(tx, tenant, tools);
    // A server that never lists the same thing twice must not fill the table.
    await tx.$executeRaw`
      DELETE FROM pins WHERE tenant = ${tenant} AND source = ${source} AND fingerprint IN (
        SELECT fingerprint FROM pins WHERE tenant = ${tenant} AND source = ${source} AND NOT accepted
        ORDER BY seen_at DESC OFFSET ${this.settings.TOOLGATE_MAX_TOOLS_PER_SOURCE})`;
  }

  /** Gateways that still hold the old list must list again, or they would go on calling the changed tool. */
  private async announce(change: Change, source: string, state: PinState, fresh: ListedTool[]): Promise<void> {
    const accepted = new Map(state.pins.filter((pin) => pin.accepted).map((pin) => [pin.tool, pin.fingerprint]));
    for (const { name, fingerprint } of fresh.slice(0, MAX_ANNOUNCEMENTS)) {
      const previous_fingerprint = accepted.get(JSON.stringify(name)) ?? null;
      const data = { source, tool: name, fingerprint, previous_fingerprint };
      await this.webhooks.emit(change.tx, change.tenant, 'tool.changed', data);
    }
    await dropDiscovery(change, source);
    change.record({ action: 'tool_changed', kind: 'source', name: source, after: { tools: fresh.map(identify) } });
  }
}

/** Null for a source that is gone or has `pin` off. */
function readState(tx: Transaction, tenant: string, name: string): Promise<PinState | null> {
  return tx.source.findFirst({
    where: { tenant, name, settings: { path: ['pin'], equals: true } },
    select: { pinned: true, pins: { select: { fingerprint: true, tool: true, accepted: true } } },
  });
}

function unseen({ pins }: PinState, tools: readonly ListedTool[]): ListedTool[] {
  const listed = new Map(tools.map((tool) => [tool.fingerprint, tool]));
  for (const pin of pins) listed.delete(pin.fingerprint);
  return [...listed.values()];
}

const acceptedOf = ({ pins }: PinState): string[] =>
  pins.flatMap((pin) => (pin.accepted ? pin.fingerprint : [])).sort();

const identify = ({ name, fingerprint }: ListedTool): object => ({ name, fingerprint });
