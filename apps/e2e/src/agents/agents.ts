import type { ProviderKind } from '@toolgate/contracts';
import type { ScriptedCall } from '@toolgate/testing';
import { claudeCode } from './claude-code';
import { codex } from './codex';

export interface Launch {
  /** The manual's lines for this task, in the page's order. */
  readonly setUp: string;
  readonly prompt: string;
  /** Without it, the agent asks for its default model. */
  readonly model: string | undefined;
}

export interface Agent {
  /** Its heading in the manual. */
  readonly title: string;
  readonly npmPackage: string;
  readonly ownKind: ProviderKind;
  /** Switches off its telemetry and updates. */
  readonly env: Readonly<Record<string, string>>;
  /** A shell script that sets the agent up in a new home, and prints its final answer to the prompt. */
  script(launch: Launch): string;
  /** How a model reads a file with the agent's own tools. Undefined if they are not among `tools`. */
  readFile(path: string, tools: readonly string[]): ScriptedCall | undefined;
  /** How a model calls a tool that the agent has from `/mcp`. */
  callMcp(name: string, args: Record<string, string>, tools: readonly string[]): ScriptedCall | undefined;
}

export const AGENTS = { claude: claudeCode, codex } satisfies Record<string, Agent>;
