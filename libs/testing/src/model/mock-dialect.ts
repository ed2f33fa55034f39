import type { JsonObject } from '@toolgate/exact-json';
import type { ModelStep, ReceivedRequest } from './script';

/** A request in the terms that all dialects share. */
export interface Transcript {
  readonly model: string;
  readonly stream: boolean;
  readonly tools: readonly { name: string; schema: unknown; strict?: boolean }[];
  /** The tools that the tool choice names. Undefined if there is no tool choice. */
  readonly chosen: readonly string[] | undefined;
  readonly entries: readonly Entry[];
}

export type Entry =
  | { readonly type: 'user' }
  /** `seal` is the reasoning and its signature as they came back, in the form of the dialect's `seal`. */
  | { readonly type: 'assistant'; readonly calls: readonly { id: string; name: string }[]; readonly seal?: string }
  | { readonly type: 'result'; readonly id: string; readonly text: string };

/** A step with its defaults filled in. */
export interface Answer extends Pick<ModelStep, 'reasoning' | 'finish' | 'extra' | 'commentary' | 'refusal'> {
  readonly id: string;
  readonly model: string;
  readonly chunks: readonly string[];
  readonly calls: readonly { id: string; name: string; arguments: string }[];
  readonly usage: Required<NonNullable<ModelStep['usage']>>;
  readonly signature: string;
}

export interface MockDialect {
  readonly basePath: string;
  /** Matches the path after `basePath`. */
  readonly route: RegExp;
  /** Throws a `Refusal` for what the real service refuses. */
  read(request: ReceivedRequest): Transcript;
  /** What must come back with the answer's calls, if anything. */
  seal(answer: Answer): string | undefined;
  whole(answer: Answer, request: ReceivedRequest): string;
  /** Server-sent events. A fault replaces `closing`. */
  events(answer: Answer, request: ReceivedRequest): { opening: string[]; closing: string[] };
  error(refusal: Refusal): JsonObject;
  errorEvent(message: string): string;
  models(names: readonly string[]): JsonObject;
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 400,
    readonly details: { param?: string; code?: string } = {},
    /** In place of the dialect's own envelope. */
    readonly body?: JsonObject,
  ) {
    super(message);
  }
}

export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refusal(message);
}

export function halves(text: string): string[] {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')].filter(Boolean);
}
