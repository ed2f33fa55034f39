import type { MessageStart, Native, Turn } from './turn';
import type { Usage } from './usage';

/** Output as it arrives. Tool calls are not among it: they count only once their round has ended. */
export type Delta =
  | {
      readonly type: 'text' | 'reasoning';
      readonly text: string;
      readonly native?: Native;
      /** On the first text of each message, if the provider's answer can have several. */
      readonly opens?: MessageStart;
    }
  /** A block of reasoning is whole. Its `options` hold the signature, if there is one. */
  | { readonly type: 'reasoning-end'; readonly options?: Turn['options'] }
  /** Anything else, such as a refusal or citations. For Chat Completions, `native` is the choice without its calls. */
  | { readonly type: 'other'; readonly native: Native };

/** `tool-calls` whenever the turn has calls that may be run, whatever the provider said. After `length` none may be. */
export type FinishReason = 'stop' | 'length' | 'content-filter' | 'tool-calls';

/** The provider that answers, and the model that it was asked for. */
export interface Answerer {
  readonly provider: string;
  readonly model: string;
  /** Whether it stands in for the provider of the model that the app named. */
  readonly fallback: boolean;
}

/** One answer of the model. Plain data, so that a journal can hold it. */
export interface Round {
  readonly turn: Turn;
  readonly finish: FinishReason;
  readonly usage: Usage | undefined;
  /** The model as the provider names it. */
  readonly model: string | undefined;
  /** Set by the run. The journals of earlier releases lack it. */
  readonly by?: Answerer;
  /**
   * The rest of the provider's answer. For Chat Completions: the completion, its choice without `message`. For
   * Anthropic: `stop_reason`, `stop_sequence`, `stop_details`, `safeguard_results` and `context_management`.
   */
  readonly native?: Native;
  /** What had to be dropped from the request. Several rounds of a run may say the same. */
  readonly warnings?: readonly string[];
}

/** May return a promise, which holds the model's stream back until a slow client has caught up. */
export type DeltaListener = (delta: Delta) => void | Promise<void>;
