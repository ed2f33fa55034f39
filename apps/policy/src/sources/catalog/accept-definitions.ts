import { isDeepStrictEqual } from 'node:util';
import { ruleListSchema, type SourcePolicy } from '@toolgate/contracts';
import { hintsFor, hintsMatter, mayBeRenamed } from '@toolgate/decision';
import { parseJson, type JsonObject } from '@toolgate/exact-json';
import type { Change } from '../../changes/config-changes';
import { dropDiscovery } from '../drop-discovery';
import { isToolRow, nameOf, type PinRow } from '../tool-memory';
import { forgetMissed, loggedDefinition } from './stored-pins';

/**
 * Makes `chosen` the accepted definitions of their tools, in place of the others among `pins`. One user's definition
 * leaves those with the same hints accepted, since other users may still be shown them.
 */
export async function acceptDefinitions(
  change: Change,
  label: string,
  pins: PinRow[],
  chosen: PinRow[],
): Promise<void> {
  const { tx, tenant } = change;
  const kept = new Set(chosen);
  const added = [...kept].filter((pin) => !pin.accepted);
  if (added.length === 0) return;

  const addedByTool = new Map<string, PinRow[]>();
  for (const pin of added) {
    const variants = addedByTool.get(pin.tool) ?? [];
    variants.push(pin);
    addedByTool.set(pin.tool, variants);
  }
  const replaces = (pin: PinRow, earlier: PinRow): boolean => !pin.personal || pin.hints !== earlier.hints;
  const replaced = pins.filter(
    (earlier) =>
      earlier.accepted && !kept.has(earlier) && addedByTool.get(earlier.tool)?.some((pin) => replaces(pin, earlier)),
  );
  const among = (rows: PinRow[]): object => ({
    tenant,
    source: label,
    fingerprint: { in: rows.map((pin) => pin.fingerprint) },
  });
  await tx.pin.deleteMany({ where: { ...among(replaced), listed: false, missed: false } });
  await tx.pin.updateMany({ where: among(replaced), data: { accepted: false } });
  await tx.pin.updateMany({ where: among(added), data: { accepted: true } });

  const familiar = new Set(pins.flatMap((pin) => (pin.accepted ? pin.tool : [])));
  if (added.some((pin) => isToolRow(pin) && !familiar.has(pin.tool))) await forgetMissed(tx, tenant, label, 'all');
  await dropDiscovery(change, label);
  const [before, after] = [replaced, added].map((rows) => ({
    tools: rows.map((pin) => loggedDefinition({ ...pin, name: nameOf(pin) })),
  }));
  change.record({ action: 'accept', kind: 'source', name: label, before, after });
}

/**
 * Turning `pin` on accepts what the source was last known to list. That must not lift a rule, so it leaves out a tool
 * that waits for review, and hints that a rule would see differently.
 */
export async function acceptKnownDefinitions(change: Change, source: SourcePolicy, pins: PinRow[]): Promise<void> {
  const { rules: stored } = await change.tx.tenant.findUniqueOrThrow({ where: { name: change.tenant } });
  const rules = ruleListSchema.parse(stored);
  const current = pins.filter((pin) => pin.listed || pin.personal);
  const listed = current.filter(isToolRow).map((pin) => ({ name: nameOf(pin) }));
  const isHarmless = (pin: PinRow): boolean => {
    if (!isToolRow(pin)) return true;
    const tool = { name: nameOf(pin), fingerprint: pin.fingerprint, annotations: parseJson(pin.hints) as JsonObject };
    if (mayBeRenamed(source, rules, listed, tool.name)) return false;
    return !hintsMatter(rules, source.label, tool.name) || isDeepStrictEqual(hintsFor(source, tool), tool.annotations);
  };
  await acceptDefinitions(change, source.label, pins, current.filter(isHarmless));
}
