import { memoize } from '@toolgate/contracts';
import type { Dialect, ToolCallPart, ToolDefinition } from '@toolgate/conversation';
import { rewriteCalls } from '../history/rewrite-calls';
import type { SendRound } from '../model';
import type { ProviderProfile } from '../provider-profile';
import { acceptedName } from './accepted-names';
import { renameProperties, type RenamedProperties } from './property-names';

interface Renamed {
  readonly original: string;
  readonly tool: ToolDefinition;
  readonly properties: RenamedProperties | undefined;
}

const propertiesUnder = memoize((pattern: RegExp) =>
  memoize(({ parameters }: ToolDefinition) => renameProperties(parameters, pattern) ?? null),
);

/**
 * Rounds in which tools and their arguments have names that the provider takes. Outside them, policy, audit, servers
 * and the app know only the real names. A tool that the app wrote in the provider's own dialect is left as it is.
 */
export function withAcceptedNames(
  tools: readonly ToolDefinition[],
  { kind, profile }: { kind: Dialect; profile: Pick<ProviderProfile, 'tool_name' | 'property_name'> },
  senderFor: (tools: readonly ToolDefinition[]) => SendRound,
): SendRound {
  const there = new Map<string, Renamed>();
  const back = new Map<string, Renamed>();
  const isTaken = (name: string): boolean => back.has(name) || tools.some((tool) => tool.name === name);
  const offered = tools.map((tool) => {
    if (tool.native?.dialect === kind) return tool;
    const properties = (profile.property_name && propertiesUnder(profile.property_name)(tool)) ?? undefined;
    const name = profile.tool_name.test(tool.name) ? tool.name : acceptedName(tool.name, isTaken);
    if (!properties && name === tool.name) return tool;
    const parameters = properties?.schema ?? tool.parameters;
    const renamed = { original: tool.name, tool: { ...tool, name, parameters }, properties };
    there.set(tool.name, renamed);
    back.set(name, renamed);
    return renamed.tool;
  });

  function toProvider(call: ToolCallPart): ToolCallPart {
    const { tool, properties } = there.get(call.name) ?? {};
    if (tool) return { ...call, name: tool.name, arguments: properties?.toProvider(call.arguments) ?? call.arguments };
    // The history may hold a call to a name that the model made up, which the provider would refuse.
    const accepted = call.name === '' || profile.tool_name.test(call.name) || isTaken(call.name);
    return accepted ? call : { ...call, name: acceptedName(call.name, isTaken) };
  }

  function fromProvider(call: ToolCallPart): ToolCallPart {
    const { original: name, properties } = back.get(call.name) ?? {};
    return name ? { ...call, name, arguments: properties?.fromProvider(call.arguments) ?? call.arguments } : call;
  }

  const send = senderFor(offered);
  return async ({ turns, toolChoice: choice }, options) => {
    const names =
      choice?.mode === 'none' ? undefined : choice?.names?.map((name) => there.get(name)?.tool.name ?? name);
    const toolChoice = names && choice && choice.mode !== 'none' ? { ...choice, names } : choice;
    const round = await send({ turns: turns.map((turn) => rewriteCalls(turn, toProvider)), toolChoice }, options);
    return back.size === 0 ? round : { ...round, turn: rewriteCalls(round.turn, fromProvider) };
  };
}
