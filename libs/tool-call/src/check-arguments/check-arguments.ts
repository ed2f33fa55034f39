import type { Arguments, JsonObject } from '@toolgate/exact-json';
import { cleanText } from '../clean-result/clean-text';
import { schemaProblems } from './schema-problems';

/** What the model must correct in a call's arguments, or null. The arguments are never changed. */
export function checkArguments(inputSchema: JsonObject, args: Arguments): string | null {
  const problems = schemaProblems(inputSchema, args.value, 'the arguments');
  return problems && cleanText(`The arguments do not fit the tool's input schema: ${problems}.`);
}
