import { relative } from 'node:path';

/** How `describeWithPrograms` ends the name of a suite that it skips. */
const NEEDS = / \[needs ([\w .-]+)\]$/;

/** Ends Jest's output with the suites that were skipped for want of a program, and the command that installs them. */
export default class SkippedReporter {
  onRunComplete(_, { testResults }) {
    const text = skippedText(testResults);
    // Jest prints its own summary after every reporter's.
    if (text) process.once('exit', () => process.stderr.write(text));
  }
}

function skippedText(files) {
  const lines = [];
  const all = new Set();
  for (const { testFilePath, testResults } of files) {
    const needs = testResults
      .map(({ ancestorTitles }) => ancestorTitles.flatMap((title) => NEEDS.exec(title)?.[1].split(' ') ?? []))
      .filter((packages) => packages.length > 0);
    const packages = new Set(needs.flat());
    if (packages.size === 0) continue;
    lines.push(
      `  ${relative('.', testFilePath)}: ${needs.length} of ${testResults.length} (${[...packages].join(', ')})`,
    );
    for (const name of packages) all.add(name);
  }
  if (lines.length === 0) return '';
  const install = `To run them, on Debian:\n  sudo apt-get install ${[...all].sort().join(' ')}`;
  return `\nThese tests were SKIPPED, because a program is not installed:\n${lines.sort().join('\n')}\n${install}\n`;
}
