import { matchesAnyPattern } from '@toolgate/decision';
import type { Route } from '../call/check-call';
import type { Policy } from '../context/principal';
import { isUntrustedTool } from '../sources/loaded-source';

export interface KnownTool {
  /** `label/tool`. */
  readonly name: string;
  readonly untrusted: boolean;
}

/** The tool that a history calls `name`. One with no route may be of a source that only an earlier turn named. */
export function knownTool(name: string, route: Route | undefined, { snapshot }: Policy): KnownTool | undefined {
  if (route) {
    const { loaded } = route.source;
    return { name: `${loaded.label}/${route.tool}`, untrusted: isUntrustedTool(loaded, route.tool) };
  }
  const source = snapshot.sources.find(({ label }) => name.startsWith(`${label}__`));
  if (!source) return undefined;
  const tool = name.slice(`${source.label}__`.length);
  const untrusted = source.untrusted || matchesAnyPattern(source.untrusted_tools, tool);
  return { name: `${source.label}/${tool}`, untrusted };
}
