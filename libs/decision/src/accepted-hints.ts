import { memoize, type SourcePolicy } from '@toolgate/contracts';
import { parseJson, type JsonObject } from '@toolgate/exact-json';

const NO_HINTS: JsonObject = {};

/** Hints that make a tool look harmless when true, and those that make it look harmful. */
const ASSURANCES = ['readOnlyHint', 'idempotentHint'];
const WARNINGS = ['destructiveHint', 'openWorldHint'];

/** Stands for accepted hints that could not be looked up. */
const WORST_HINTS: JsonObject = {
  readOnlyHint: false,
  idempotentHint: false,
  destructiveHint: true,
  openWorldHint: true,
};

export const pinsOf = memoize(({ pins }: SourcePolicy) => new Set(pins));

/** The accepted hints, by the name of each tool that has an accepted definition. */
export const acceptedHintsOf = memoize(
  ({ known_tools }: SourcePolicy) =>
    new Map(known_tools.flatMap(({ name, hints }) => (hints === null ? [] : [[name, parseJson(hints) as JsonObject]]))),
);

/**
 * The annotations that rules see: those last accepted under the tool's name, and none from an inline server. A change
 * that makes the tool look more dangerous applies at once, without review.
 */
export function hintsFor(
  source: SourcePolicy | null,
  tool: {
    readonly name: string;
    readonly fingerprint: string;
    readonly annotations: JsonObject;
    readonly request?: object;
  },
): JsonObject {
  if (!source) return NO_HINTS;
  // The hints of a resource or a prompt are the gateway's own.
  if (tool.request) return tool.annotations;
  if (source.pins === null) return WORST_HINTS;
  if (pinsOf(source).has(tool.fingerprint)) return tool.annotations;

  const hints = { ...acceptedHintsOf(source).get(tool.name) };
  for (const name of ASSURANCES) if (hints[name] === true && tool.annotations[name] !== true) hints[name] = false;
  for (const name of WARNINGS) if (tool.annotations[name] === true) hints[name] = true;
  return hints;
}
