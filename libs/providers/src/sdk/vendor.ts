import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { ModelRequest, ModelSettings, ToolDefinition } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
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

/** The little that the one adapter must know about each AI SDK provider package. */
export interface Vendor {
  /** Imports the package, which is slow and large, on first use. */
  load(): Promise<(connection: SdkConnection, model: string) => LanguageModelV3>;
  /** Settings that no model of the vendor takes. */
  readonly unsupported: readonly (keyof ModelSettings)[];
  /** The settings that the SDK has no common name for. May throw a 400. */
  options(settings: ModelSettings, request: ModelRequest, hasTools: boolean): SharedV3ProviderOptions;
  /** The SDK's form of a tool. Unless it must convert the schema, it gets none, and `finishBody` puts it in whole. */
  tool(tool: ToolDefinition): { inputSchema: JsonObject; strict?: boolean };
  finishBody(body: JsonObject, context: BodyContext): JsonObject;
  check(stream: boolean): AnswerCheck;
  /** Whether this event shows that a stream was not cut. */
  isLastEvent(event: JsonObject): boolean;
}
