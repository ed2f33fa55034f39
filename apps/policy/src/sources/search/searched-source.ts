import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { FoundTool, Rule, SourcePolicy } from '@toolgate/contracts';
import { visibility } from '@toolgate/decision';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/exact-json';
import { isAppOnly } from '@toolgate/tool-call';
import { ToolIndex, type Collection } from '@toolgate/tool-search';
import type { Pin } from '../../generated/client';
import { UNSCOPED_KEY } from '../catalog/describe-tool';
import { isToolRow, nameOf } from '../tool-memory';

interface IndexedTool {
  readonly name: string;
  readonly fingerprint: string;
  readonly description: string;
  readonly annotations: JsonObject;
  readonly isForApps: boolean;
}

/** A source's remembered tools, sorted by name as a gateway has them, and their index. */
export interface IndexedTools {
  readonly tools: readonly IndexedTool[];
  readonly index: ToolIndex;
}

/** `pins` are oldest first. Of a name that users were shown in several forms, the source's own or the latest counts. */
export async function indexTools(pins: readonly Pin[]): Promise<IndexedTools> {
  const ranked = pins.filter(isToolRow).sort((a, b) => Number(a.listed) - Number(b.listed));
  const byName = [...new Map(ranked.map((pin) => [nameOf(pin), pin]))].sort(([a], [b]) => (a < b ? -1 : 1));
  const parsed = byName.map(([name, pin]) => ({ name, pin, definition: parseJson(pin.definition) as JsonObject }));
  const index = await ToolIndex.of(
    parsed.map(({ name, definition }) => ({ ...definition, name })),
    (step) => yieldTurn().then(step),
  );
  const tools = parsed.map(({ name, pin: { fingerprint }, definition }) => ({
    name,
    fingerprint,
    description: typeof definition.description === 'string' ? definition.description : '',
    annotations: isJsonObject(definition.annotations) ? definition.annotations : {},
    isForApps: isAppOnly(definition),
  }));
  return { tools, index };
}

/** What a key with no `tools` patterns can find of them. */
export function visibleCollection(
  { tools: listed, index }: IndexedTools,
  source: SourcePolicy,
  rules: Rule[],
): Collection<FoundTool> {
  const { label, defer_loading = false } = source;
  const tools = listed.map((tool) => {
    const subject = { key: UNSCOPED_KEY, source, label, tool, listed, requested: null };
    if (tool.isForApps || !visibility({ rules }, subject).visible) return undefined;
    return { source: label, name: tool.name, description: tool.description, defer_loading };
  });
  return { index, tools, count: tools.filter(Boolean).length, about: `${label} ${source.description ?? ''}` };
}
