import { readFileSync } from 'node:fs';
import { TestEnvironment as Sandbox } from 'jest-environment-node';
import { ModuleMocker } from 'jest-mock';

// `fetch` uses the dispatcher of whichever undici loads first. This loads Node's own, before any suite can load the package.
new Headers();

/** A suite that fakes timers gets Jest's usual sandbox, since a package could keep a fake timer for later suites. */
export default function environmentFor(config, context) {
  const fakesTimers = readFileSync(context.testPath, 'utf8').includes('useFakeTimers');
  return fakesTimers ? new Sandbox(config, context) : new WorkerGlobals();
}

/** The worker's own global object, so that its suites can share packages. It takes back what a suite changes. */
class WorkerGlobals {
  global = globalThis;
  moduleMocker = new ModuleMocker(globalThis);
  fakeTimers = null;
  fakeTimersModern = null;
  #console = console;
  #process = { env: process.env, exit: process.exit, exitCode: process.exitCode };
  #variables = { ...process.env };

  getVmContext() {
    return null;
  }

  async setup() {}

  async teardown() {
    globalThis.console = this.#console;
    Object.assign(process, this.#process);
    for (const name of Object.keys(process.env)) if (!(name in this.#variables)) delete process.env[name];
    Object.assign(process.env, this.#variables);
    // Jest keeps a suite's state and options, such as `retryTimes`, under these.
    for (const symbol of Object.getOwnPropertySymbols(globalThis)) {
      if (/JEST_STATE|EVENT_HANDLERS|RETRY|TEST_TIMEOUT/.test(symbol.description)) {
        delete globalThis[symbol];
      }
    }
  }
}
