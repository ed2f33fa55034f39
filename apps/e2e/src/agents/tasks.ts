import type { ProviderKind } from '@toolgate/contracts';
import { AGENTS, type Agent } from './agents';

/** Agents shape a request by the model's name, so each is also tried with a name of the provider's own. */
const MODELS: Record<ProviderKind, string> = {
  anthropic: 'claude-sonnet-4-6',
  'openai-responses': 'gpt-5.5',
  openai: 'qwen3-coder',
  google: 'gemini-2.5-pro',
};

export const KINDS = Object.keys(MODELS) as ProviderKind[];
/** `attached`: the key attaches the source, and Toolgate runs the calls. `mcp`: the agent calls `/mcp` itself. */
export const ROUTES = ['attached', 'mcp'] as const;

export interface Selection {
  readonly agents: readonly (keyof typeof AGENTS)[];
  readonly kinds: readonly ProviderKind[];
  readonly routes: readonly (typeof ROUTES)[number][];
  /** Where the agents are installed. */
  readonly folder: string;
  readonly record?: string;
}

export interface Task {
  readonly name: string;
  readonly agent: Agent;
  readonly kind: ProviderKind;
  readonly route: (typeof ROUTES)[number];
  readonly model: string | undefined;
}

export function tasksOf({ agents, kinds, routes }: Selection): Task[] {
  return agents.flatMap((agent) =>
    kinds.flatMap((kind) =>
      routes.flatMap((route) =>
        [undefined, MODELS[kind]].map((model) => {
          const name = [agent, kind, route, model ?? 'default-model'].join(' ');
          return { name, agent: AGENTS[agent], kind, route, model };
        }),
      ),
    ),
  );
}
