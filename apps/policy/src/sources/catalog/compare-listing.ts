import { nameOf, type PinRow } from '../tool-memory';
import { hintsIn, type ListedTool } from './listed-tool';

/**
 * Once a tool has this many unaccepted definitions with the same hints, another is taken to be a per-user variant and
 * is not announced.
 */
const MAX_PERSONAL_VARIANTS = 3;

/** As the webhook `tool.changed` tells it. */
export interface ToolChange {
  tool: string;
  /** Null for a tool that is gone. */
  fingerprint: string | null;
  /** The accepted one; for a tool that is gone, the last one listed. */
  previous_fingerprint: string | null;
}

export interface Difference {
  /** Definitions that are not remembered yet. */
  unseen: ListedTool[];
  /** Definitions that came into the source's own listing, and those that left it. */
  entered: ListedTool[];
  left: PinRow[];
  /** What operators are told. */
  changes: ToolChange[];
}

/** A `personal` listing shows what one user may see, so it can add to what is known and take nothing away. */
export function compareListing(pins: readonly PinRow[], tools: readonly ListedTool[], personal: boolean): Difference {
  const known = new Map(pins.map((pin) => [pin.fingerprint, pin]));
  const listed = new Map(tools.map((tool) => [tool.fingerprint, tool]));
  const accepted = new Map(pins.filter((pin) => pin.accepted).map((pin) => [nameOf(pin), pin.fingerprint]));
  const changeTo = ({ name, fingerprint }: ListedTool): ToolChange => ({
    tool: name,
    fingerprint,
    previous_fingerprint: accepted.get(name) ?? null,
  });
  const unseen = [...listed.values()].filter(({ fingerprint }) => !known.has(fingerprint));
  if (personal) return { unseen, entered: [], left: [], changes: withoutVariants(pins, unseen).map(changeTo) };

  const entered = [...listed.values()].filter(({ fingerprint }) => !known.get(fingerprint)?.listed);
  const left = pins.filter((pin) => pin.listed && !listed.has(pin.fingerprint));
  const leftByName = new Map(left.map((pin) => [nameOf(pin), pin.fingerprint]));
  // A definition that a user's listing already showed is not announced again, unless it replaces another.
  const news = entered.filter(({ name, fingerprint }) => !known.get(fingerprint)?.personal || leftByName.has(name));
  for (const { name } of tools) leftByName.delete(name);
  const gone = [...leftByName].map(([tool, last]) => ({ tool, fingerprint: null, previous_fingerprint: last }));
  return { unseen, entered, left, changes: [...news.map(changeTo), ...gone] };
}

function withoutVariants(pins: readonly PinRow[], unseen: ListedTool[]): ListedTool[] {
  const variants = new Map<string, number>();
  for (const { tool, hints, accepted, personal } of pins) {
    if (personal && !accepted) variants.set(tool + hints, (variants.get(tool + hints) ?? 0) + 1);
  }
  return unseen.filter(
    (tool) => (variants.get(JSON.stringify(tool.name) + hintsIn(tool)) ?? 0) < MAX_PERSONAL_VARIANTS,
  );
}
