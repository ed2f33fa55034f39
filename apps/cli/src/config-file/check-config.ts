import { configDocumentSchema, fieldName, nameSchema, type ConfigDocument } from '@toolgate/contracts';
import { isJsonObject, type Json } from '@toolgate/exact-json';
import { z } from 'zod';
import { FileError, type Problem } from '../user-file/file-error';
import type { UserFile } from '../user-file/parse-user-file';
import { mapValues } from './map-values';
import type { Variables } from './variables';

const configFileSchema = configDocumentSchema.extend({
  version: z.preprocess((version) => (version === '1' ? 1 : version), configDocumentSchema.shape.version).default(1),
  tenant: nameSchema.optional(),
  create_with: configDocumentSchema.shape.create_with.unwrap().prefault({}),
});
export type ConfigFile = z.infer<typeof configFileSchema>;

const SECTIONS: (keyof ConfigDocument)[] = [
  'providers',
  'sources',
  'issuers',
  'rules',
  'budgets',
  'prices',
  'webhooks',
  'sinks',
  'slack_channels',
];

const EXPECTED: Record<string, string> = {
  string: 'text',
  boolean: 'true or false, without quotes',
  number: 'a number, without quotes',
  int: 'a whole number',
  array: 'a list, such as [a, b]',
  object: 'named fields',
  record: 'named fields',
};

/** What the file asks for, with its variables replaced. Throws with every problem that shows without a server. */
export function checkConfig(file: UserFile, variables: Variables): ConfigFile {
  return configFileSchema.parse(expandConfig(file, variables, () => true));
}

/** The file's value with its variables replaced, once it is checked. A variable may be unset unless it `isNeeded`. */
export function expandConfig(file: UserFile, variables: Variables, isNeeded: (field: string) => boolean): Json {
  const { value } = file;
  if (!isJsonObject(value) || !SECTIONS.some((section) => section in value)) {
    const hint = /"(mcpServers|servers)":/.test(JSON.stringify(value)) ? '. Is it a file for `toolgate import`?' : '';
    throw new FileError(file.path, [{ message: `has none of ${SECTIONS.join(', ')}${hint}` }]);
  }
  const problems: Problem[] = [];
  const report = (field: string, message: string): void =>
    void problems.push({ line: file.lineOf(field), field, message });

  const wantText = fieldsWantingText(value);
  const unexpanded = new Set<string>();
  const expanded = mapValues(value, (item, field) => {
    const onProblem = (message: string): void => {
      unexpanded.add(field);
      if (isNeeded(field)) report(field, message);
    };
    if (typeof item === 'string') return variables.expand(item, onProblem);
    return item !== null && wantText.has(field) ? (file.typed(field) ?? item) : item;
  });
  const { error } = configFileSchema.safeParse(expanded, { error: plainMessage });
  for (const issue of error?.issues ?? []) {
    const field = fieldName(issue.path);
    if (issue.code === 'unrecognized_keys') {
      for (const key of issue.keys) report(fieldName([...issue.path, key]), 'unknown field');
    } else if (!unexpanded.has(field)) {
      report(field, (issue.code === 'invalid_key' ? (issue.issues[0] ?? issue) : issue).message);
    }
  }
  if (problems.length === 0) return expanded;
  throw new FileError(
    file.path,
    problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  );
}

/** The fields that take text but that YAML read as a number or boolean, such as a header's `1.10`. */
function fieldsWantingText(value: Json): Set<string> {
  const issues = configFileSchema.safeParse(value).error?.issues ?? [];
  const wrongType = issues.filter((issue) => issue.code === 'invalid_type' && issue.expected === 'string');
  return new Set(wrongType.map(({ path }) => fieldName(path)));
}

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  return issue.code === 'invalid_type' ? `must be ${EXPECTED[issue.expected] ?? issue.expected}` : undefined;
}
