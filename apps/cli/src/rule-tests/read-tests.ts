import { ruleListSchema, ruleTestListSchema, sourceInputSchema, ToolgateError } from '@toolgate/contracts';
import type { RuleTest } from '@toolgate/contracts';
import { requireValidRules } from '@toolgate/decision';
import { tryParseJson, type Json } from '@toolgate/exact-json';
import { z } from 'zod';
import { expandConfig } from '../config-file/check-config';
import { mapValues } from '../config-file/map-values';
import type { Variables } from '../config-file/variables';
import { FileError, type Problem } from '../user-file/file-error';
import type { UserFile } from '../user-file/parse-user-file';
import type { TestedPolicy } from './run-test';

const testedSourceSchema = sourceInputSchema.strip().pick({
  allowed_tools: true,
  denied_tools: true,
  allowed_resources: true,
  allowed_prompts: true,
  pin: true,
  untrusted: true,
  untrusted_tools: true,
});

const testFileSchema = z.object({
  sources: z.record(z.string(), testedSourceSchema).optional(),
  rules: ruleListSchema.default([]),
  tests: ruleTestListSchema.default([]),
});

/** The fields that decide a test. A variable in any other, such as a secret, need not be set. */
const NEEDED = /^(rules|tests)\b|^sources\.[^.]+\.(allowed|denied|untrusted)_(tools|resources|prompts)\b/;

/** The fields that may hold any JSON. */
const ANY_JSON = /^tests\[\d+\](\.calls\[\d+\])?\.(args|claims|result)\b/;

export interface TestFile {
  readonly policy: TestedPolicy;
  readonly tests: readonly RuleTest[];
}

/** Throws with the file's problems, among them a rule that the server would refuse. */
export function readTests(file: UserFile, variables: Variables): TestFile {
  const expanded = expandConfig(file, variables, (field) => NEEDED.test(field));
  const { sources, rules, tests } = testFileSchema.parse(withExactNumbers(expanded, file));
  if (tests.length === 0) throw new FileError(file.path, [{ message: "has no 'tests'" }]);
  try {
    requireValidRules(rules);
  } catch (error) {
    if (!(error instanceof ToolgateError) || !error.param) throw error;
    const [field, message] = [error.param, error.message.replace(`Invalid '${error.param}': `, '')];
    throw new FileError(file.path, [{ line: file.lineOf(field), field, message }]);
  }
  // A file with no `sources` leaves the tenant's own as they are, and says nothing of them.
  const [known, plain] = [sources && new Map(Object.entries(sources)), testedSourceSchema.parse({})];
  return { tests, policy: { rules, sourceOf: (label) => (known ? (known.get(label) ?? null) : plain) } };
}

/** YAML rounds a long number, and reads a phone number or `007` as a number too. */
function withExactNumbers(config: Json, file: UserFile): Json {
  const problems: Problem[] = [];
  const exact = mapValues(config, (value, field) => {
    const typed = typeof value === 'number' && ANY_JSON.test(field) ? file.typed(field) : undefined;
    if (typed === undefined) return value;
    const number = tryParseJson(typed);
    const message = `${typed} is not a number as JSON writes it; if it is text, put it in quotes`;
    if (number === undefined) problems.push({ line: file.lineOf(field), field, message });
    return number ?? value;
  });
  if (problems.length > 0) throw new FileError(file.path, problems);
  return exact;
}
