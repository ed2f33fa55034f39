import type { SourcePolicy } from '@toolgate/contracts';
import type { Catalog } from '@toolgate/discovery';
import type { Target } from '@toolgate/mcp-transport';
import { shownTool } from './shown-tool';
import type { ToolRuntime } from './tool-runtime';

/** Tells the policy app what a source lists, and returns the source's pins. */
export async function reportCatalog(
  { feed }: ToolRuntime,
  target: Target,
  label: string,
  catalog: Catalog,
): Promise<string[] | null> {
  const tools = catalog.tools.map((tool) => ({
    name: tool.name,
    fingerprint: tool.fingerprint,
    definition: shownTool(tool, target).definitionText,
  }));
  return (await feed.reportCatalog({ tenant: target.tenant, label, tools, error: null })).pins;
}

const reported = new WeakMap<SourcePolicy, WeakMap<Catalog, Promise<SourcePolicy>>>();

/**
 * Reports, once, what only a gateway can see: a command's tools, and definitions that are not pinned.
 * Returns the source with its pins, which the first report sets.
 */
export function withPins(
  runtime: ToolRuntime,
  target: Target,
  source: SourcePolicy,
  catalog: Catalog,
): SourcePolicy | Promise<SourcePolicy> {
  if (!source.pin && source.command === null) return source;
  const byCatalog = reported.get(source) ?? new WeakMap<Catalog, Promise<SourcePolicy>>();
  reported.set(source, byCatalog);

  const report = async (): Promise<SourcePolicy> => {
    const pinned = new Set(source.pins);
    const needsPins = source.pin && source.pins === null;
    if (!needsPins && source.command === null && catalog.tools.every((tool) => pinned.has(tool.fingerprint))) {
      return source;
    }
    try {
      const pins = await reportCatalog(runtime, target, source.label, catalog);
      return needsPins ? { ...source, pins } : source;
    } catch (error) {
      byCatalog.delete(catalog);
      if (needsPins) throw error;
      return source;
    }
  };
  const result = byCatalog.get(catalog) ?? report();
  byCatalog.set(catalog, result);
  return result;
}
