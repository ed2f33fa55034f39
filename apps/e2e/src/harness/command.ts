import { ok } from 'node:assert';
import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { ServerProcess } from '@toolgate/testing';

export type Settings = Record<string, string | undefined>;

/** Jest and the npm scripts run in the repository's root. */
export const ROOT = process.cwd();
export const DIST = resolve(ROOT, process.env.TOOLGATE_DIST || 'dist');

/** For a process that serves hundreds of tests, and so gains from V8's optimising compiler. */
export const KEPT_BUSY: Settings = { TEST_NODE_FLAGS: process.env.TEST_NODE_FLAGS?.replace('--no-opt', '--opt') };

/** Node with the flags of the tests' set-up, or with those in the settings. */
export function nodeCommand({ TEST_NODE_FLAGS: flags = process.env.TEST_NODE_FLAGS }: Settings = {}): string[] {
  return [process.execPath, ...(flags ? flags.split(' ') : [])];
}

export const builtCommand = (env?: Settings): string[] => [...nodeCommand(env), resolve(DIST, 'toolgate.js')];

/** This process's environment without anything that would configure Toolgate, such as a developer's own API key. */
export function cleanEnv(settings: Settings = {}): Settings {
  const configures = /^(TOOLGATE_|OPENAI_|OTEL_|DATABASE_URL$|REDIS_URL$|NODE_ENV$|(HTTPS?|NO)_PROXY$)/i;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !configures.test(name))), ...settings };
}

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. It does not throw for an exit code; the code is null if a signal ended it. */
export function runProgram(
  [file, ...args]: string[],
  options: { env?: Settings; cwd?: string; timeout?: number } = {},
): Promise<Finished> {
  return new Promise((done) => {
    const limits = { timeout: options.timeout ?? 170_000, maxBuffer: 2 ** 28 };
    const child = execFile(
      file!,
      args,
      { ...limits, cwd: options.cwd, env: cleanEnv(options.env) },
      (_, stdout, stderr) => done({ code: child.exitCode, stdout, stderr }),
    );
  });
}

/** Runs the built `toolgate` to its end. */
export function runCommand(args: string[], env: Settings = {}, cwd?: string): Promise<Finished> {
  return runProgram([...builtCommand(env), ...args], { env, cwd });
}

interface CommandProcessOptions {
  /** Read again at each start, so a test may change it between two. */
  env: Settings;
  /** The planes that must answer /readyz. */
  urls: string[];
  /** Another `toolgate` than the built one. */
  command?: string[];
  cwd?: string;
}

/** A serving `toolgate` process, not yet started. */
export function commandProcess(subcommand: string, options: CommandProcessOptions): ServerProcess {
  const [file, ...args] = options.command ?? builtCommand(options.env);
  return new ServerProcess({
    command: file!,
    args: [...args, subcommand],
    cwd: options.cwd,
    get env() {
      return cleanEnv(options.env);
    },
    async ready(output) {
      ok(output.includes(subcommand === 'policy' ? 'Console' : 'Gateway:'), 'has not printed its address');
      for (const url of options.urls) ok((await fetch(`${url}/readyz`, { method: 'HEAD' })).ok, `${url} is not ready`);
    },
  });
}
