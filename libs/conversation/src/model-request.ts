import type { JsonObject } from '@toolgate/exact-json';
import type { Dialect, Native, Turn, VendorOptions } from './turn';

export interface ToolDefinition {
  readonly name: string;
  readonly description?: string;
  readonly parameters: JsonObject;
  readonly strict?: boolean;
  /** The label of an MCP tool's source. Absent on the app's own functions, whose schemas are never changed. */
  readonly source?: string;
  /** The provider runs it, as with a web search. It is sent as `native`, and left out with a warning in any other dialect. */
  readonly hosted?: boolean;
  readonly options?: VendorOptions;
  readonly native?: Native;
}

export type ToolChoice =
  | { readonly mode: 'none' }
  /** `names` narrows the choice to those tools; `required` with one name forces that tool. */
  | { readonly mode: 'auto' | 'required'; readonly names?: readonly string[] };

export type ResponseFormat =
  | { readonly type: 'json' }
  | {
      readonly type: 'json_schema';
      readonly schema: JsonObject;
      readonly name?: string;
      readonly description?: string;
      readonly strict?: boolean;
    };

/** The settings that mean the same in more than one dialect. */
export interface ModelSettings {
  readonly maxOutputTokens?: number;
  readonly temperature?: number;
  readonly topP?: number;
  readonly topK?: number;
  readonly stop?: readonly string[];
  readonly seed?: number;
  readonly presencePenalty?: number;
  readonly frequencyPenalty?: number;
  readonly parallelToolCalls?: boolean;
  readonly responseFormat?: ResponseFormat;
  readonly reasoningEffort?: string;
  readonly thinkingBudgetTokens?: number;
  /** The app wants to read the model's reasoning: `auto`, `concise` or `detailed`. */
  readonly reasoningSummary?: string;
  /** `low`, `medium` or `high`. */
  readonly verbosity?: string;
  /** In OpenAI's words, such as `auto`, `default`, `flex` or `priority`. */
  readonly serviceTier?: string;
  readonly promptCacheKey?: string;
  /** `in_memory` or `24h`. */
  readonly promptCacheRetention?: string;
  /** The app's id for its end user, by which a provider tells who abuses it. */
  readonly safetyIdentifier?: string;
}

/** All of a request to a model that stays the same from round to round. */
export interface ModelRequest {
  readonly model: string;
  readonly stream: boolean;
  /** The dialect that the app spoke. */
  readonly dialect: Dialect;
  readonly settings: ModelSettings;
  /** The app's name for each setting that it gave, for the warning or the 400 when a provider cannot honour it. */
  readonly fieldNames: Readonly<Partial<Record<keyof ModelSettings, string>>>;
  /**
   * The app's top-level fields as written, less the model, the conversation, the tools, the tool choice and `stream`.
   * A provider of the same dialect receives them.
   */
  readonly fields: JsonObject;
  /** Those of `fields` that would change the answer and have no place in `settings`: a 400 in any other dialect. */
  readonly dialectOnly: readonly string[];
  /** Those of `fields` that are only hints and have no place in `settings`: dropped with a warning in any other dialect. */
  readonly dialectHints?: readonly string[];
  /** The app's names for hints that no provider receives. Each becomes a warning. */
  readonly droppedHints?: readonly string[];
  /** Headers that a provider of the same dialect receives, such as `anthropic-beta`. */
  readonly headers: Readonly<Record<string, string>>;
}

export interface RoundInput {
  readonly turns: readonly Turn[];
  readonly toolChoice: ToolChoice | undefined;
}
