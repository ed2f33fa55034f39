import { Decimal, isJsonObject, type JsonObject } from '@toolgate/exact-json';
import type { Native } from './turn';

export interface Usage {
  /** Cached tokens included. */
  readonly inputTokens: number;
  /** Reasoning tokens included. */
  readonly outputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  readonly reasoningTokens: number;
  readonly native?: Native;
}

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    reasoningTokens: a.reasoningTokens + b.reasoningTokens,
    native:
      a.native && a.native.dialect === b.native?.dialect
        ? { dialect: a.native.dialect, value: addCounts(a.native.value, b.native.value) }
        : undefined,
  };
}

const isCount = (value: unknown): boolean => typeof value === 'number' || value instanceof Decimal;

/** Adds numbers at every depth, so that detail fields unknown to us are summed too. */
function addCounts(a: JsonObject, b: JsonObject): JsonObject {
  const sum = { ...a, ...b };
  for (const [key, left] of Object.entries(a)) {
    const right = b[key];
    if (isCount(left) && isCount(right)) sum[key] = Number(left) + Number(right);
    else if (isJsonObject(left) && isJsonObject(right)) sum[key] = addCounts(left, right);
    else sum[key] = right ?? left;
  }
  return sum;
}
