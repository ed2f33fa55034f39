import { INSTRUCTIONS_NAME, type ToolMemory } from '@toolgate/contracts';
import type { Pin } from '../generated/client';

/** A remembered definition without its text. */
export type PinRow = Pick<Pin, 'fingerprint' | 'tool' | 'hints' | 'accepted' | 'listed' | 'personal' | 'missed'>;

/** For the `include` of a query whose rows go to `toolMemory` or `sourcePolicy`. */
export const PIN_ROWS = {
  pins: {
    select: { fingerprint: true, tool: true, hints: true, accepted: true, listed: true, personal: true, missed: true },
    orderBy: { fingerprint: 'asc' },
  },
} as const;

export const NO_MEMORY: ToolMemory = { pins: null, known_tools: [], listing: null };

export const nameOf = ({ tool }: Pick<Pin, 'tool'>): string => JSON.parse(tool) as string;

/** The `tool` of the rows that hold a source's instructions. They are pinned as a tool is, and are no tool to policy. */
export const INSTRUCTIONS_ROW = JSON.stringify(INSTRUCTIONS_NAME);

export const isToolRow = ({ tool }: Pick<Pin, 'tool'>): boolean => tool !== INSTRUCTIONS_ROW;

/** What gateways need of a source's remembered definitions. */
export function toolMemory(source: { has_baseline: boolean; listing: string | null; pins: PinRow[] }): ToolMemory {
  if (!source.has_baseline) return NO_MEMORY;
  const known = new Map<string, ToolMemory['known_tools'][number]>();
  for (const pin of source.pins.filter(isToolRow)) {
    const tool = known.get(pin.tool) ?? { name: nameOf(pin), hints: null, presence: 'retired' };
    if (pin.accepted) tool.hints ??= pin.hints;
    if (pin.missed) tool.presence = 'missed';
    else if ((pin.listed || pin.personal) && tool.presence === 'retired') tool.presence = 'expected';
    known.set(pin.tool, tool);
  }
  return {
    pins: source.pins.flatMap((pin) => (pin.accepted ? pin.fingerprint : [])),
    known_tools: [...known.values()].filter(({ hints, presence }) => hints !== null || presence !== 'retired'),
    listing: source.listing,
  };
}
