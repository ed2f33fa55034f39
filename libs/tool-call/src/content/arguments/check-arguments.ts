import type { ValuePath } from '@toolgate/decision';
import type { Arguments, JsonObject } from '@toolgate/exact-json';
import { cleanText } from '../results/clean-text';
import { keyCaseProblems } from './key-case';
import { schemaProblems } from './schema-problems';

/**
 * What the model must correct in a call's arguments, or null. The arguments are never changed. `ruled` holds the paths
 * that the tool's rules read.
 */
export function checkArguments(
  inputSchema: JsonObject,
  args: Arguments,
  ruled: readonly ValuePath[] = [],
): string | null {
  const problems =
    keyCaseProblems(inputSchema, args.value, ruled) ?? schemaProblems(inputSchema, args.value, 'the arguments');
  return problems && cleanText(`The arguments do not fit the tool's input schema: ${problems}.`);
}
