import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { ModelRequest, ModelSettings, ToolDefinition } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { Hint } from '../hints/drop-hint';
import type { ProviderProfile } from '../provider-profile';
import type { AnswerCheck } from './answer-check';

export interface SdkConnection {
  readonly baseURL: string;
  readonly apiKey: string;
  readonly fetch: typeof fetch;
}

export interface BodyContext {
  readonly request: ModelRequest;
  readonly tools: ReadonlyMap<unknown, ToolDefinition>;
  readonly profile: ProviderProfile;
}

export interface SettingsContext {
  readonly request: ModelRequest;
  /** Whether the first round must call a tool. */
  readonly forced: boolean;
  /** Says that a hint is not sent, if the app gave it. */
  readonly drop: (hint: Hint) => void;
}

/** What an answer says that the SDK would lose, or would take for text. */
export interface Aside {
  refusal: string;
  readonly native: JsonObject;
}

/** The little that the one adapter must know about each AI SDK provider package. */
export interface Vendor {
  /** Imports the package, which is slow and large, on first use. */
  load(): Promise<(connection: SdkConnection, model: string) => LanguageModelV3>;
  /** The settings that the SDK has no common name for. May throw a 400. */
  options(settings: ModelSettings, context: SettingsContext): SharedV3ProviderOptions;
  /** The SDK's form of a tool. Unless it must convert the schema, it gets none, and `finishBody` puts it in whole. */
  tool(tool: ToolDefinition, profile: ProviderProfile): { inputSchema: JsonObject; strict?: boolean };
  finishBody(body: JsonObject, context: BodyContext): JsonObject;
  check(stream: boolean): AnswerCheck;
  /** Given each event, or the whole answer. Returns what the SDK is to see of it, if anything. */
  setAside?(event: JsonObject, aside: Aside): JsonObject | undefined;
  /** Whether this event shows that a stream was not cut. */
  isLastEvent(event: JsonObject): boolean;
}
