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
  readonly model?: string;
  /** Whether the provider breaks off its answer once, after the write. The agent then asks again by itself. */
  readonly breaksOff?: boolean;
}

export function tasksOf({ agents, kinds, routes }: Selection): Task[] {
  return agents.flatMap((agent) =>
    kinds.flatMap((kind) =>
      routes.flatMap((route) => {
        const variants = {
          'default-model': {},
          [MODELS[kind]]: { model: MODELS[kind] },
          ...(route === 'attached' && { 'broken-answer': { breaksOff: true } }),
        };
        return Object.entries(variants).map(([variant, fields]) => {
          return { name: [agent, kind, route, variant].join(' '), agent: AGENTS[agent], kind, route, ...fields };
        });
      }),
    ),
  );
}
