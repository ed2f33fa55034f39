import { readDocumentFiles } from '../config-file/document-files';
import { Variables } from '../config-file/variables';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';
import { readUserFile } from '../user-file/read-user-file';
import { readTests, type TestFile } from './read-tests';
import { runTest } from './run-test';

export interface TestOptions {
  json?: boolean;
}

export async function testFile(path: string, options: TestOptions): Promise<void> {
  const file = await readUserFile(path);
  await readDocumentFiles(file);
  const variables = new Variables(process.env);
  const { policy, tests } = readTests(file, variables);

  const results = tests.map((test, index) => {
    const failure = runTest(policy, test);
    const field = `tests[${index}]${failure?.call === undefined ? '' : `.calls[${failure.call}]`}`;
    return {
      name: variables.hide(test.name ?? `test ${index + 1}`),
      passed: !failure,
      line: file.lineOf(field) ?? null,
      problem: failure && variables.hide(failure.message),
    };
  });
  const failed = results.filter(({ passed }) => !passed).length;
  const passed = results.length - failed;
  const warnings = unknownLabels({ policy, tests }).map(
    (label) => `The file has no source '${label}', so its tools were tried as those of an inline server.`,
  );
  if (failed > 0) process.exitCode = 1;
  if (options.json) return printJson({ passed, failed, tests: results, ...(warnings.length > 0 && { warnings }) });

  for (const warning of warnings) console.error(printable(`Warning: ${warning}`));
  const lines = results.flatMap(({ name, line, problem }) =>
    problem === null ? `ok    ${name}` : [`FAIL  ${name}`, `      ${path}, line ${line}: ${problem}`],
  );
  printLines([...lines, `${passed} passed, ${failed} failed.`]);
}

function unknownLabels({ policy, tests }: TestFile): string[] {
  const labels = tests.flatMap((test) =>
    (test.calls ?? [test]).map(({ tool = '' }) => tool.slice(0, tool.indexOf('/'))),
  );
  return [...new Set(labels)].filter((label) => policy.sourceOf(label) === null);
}
