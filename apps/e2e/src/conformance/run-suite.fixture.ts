import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { stripVTControlCharacters } from 'node:util';

const suite = createRequire(import.meta.url).resolve('@modelcontextprotocol/conformance/dist/index.js');
const preload = new URL('./suite-on-node-20.js', import.meta.url).href;

/** Runs the official `conformance` command in this folder. `output` is without colours. `onOutput` gets all so far. */
export function runSuite(
  args: string[],
  env: Record<string, string> = {},
  onOutput?: (soFar: string) => void,
): Promise<{ passed: boolean; output: string }> {
  const options = { cwd: new URL('.', import.meta.url), env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, ['--import', preload, suite, ...args], options, (error, stdout, stderr) =>
      resolve({ passed: !error, output: stripVTControlCharacters(stdout + stderr) }),
    );
    let soFar = '';
    child.stdout?.on('data', (text: string) => onOutput?.((soFar += text)));
  });
}
