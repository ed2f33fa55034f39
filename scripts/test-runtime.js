import asyncHooks from 'node:async_hooks';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { SourceTextModule, SyntheticModule } from 'node:vm';
import Sandboxed from 'jest-runtime';

const require = createRequire(import.meta.url);
const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;

/** Nearly every suite imports these, and they hold nothing that one suite could leave for the next. */
const LOADED_ONCE = /\/libs\/(exact-json|contracts)\/src\/(?!.*\.(spec|cases|fixture)\.ts$)/;

const workerModules = new Map();
const sourceMaps = new Map();

export default function runtimeFor(config, environment, ...rest) {
  return new (environment.getVmContext() ? Sandboxed : SharedPackages)(config, environment, ...rest);
}

/**
 * Loads the workspace's TypeScript anew for each suite, as Jest does, but leaves packages to Node, which loads them once
 * for each worker. So there is no `jest.mock`, and a test must undo what it changes in a package.
 */
class SharedPackages extends Sandboxed {
  #modules = new Map();
  #linking = Promise.resolve();
  #storages = [];
  #transformer;
  #testPath;

  constructor(...parts) {
    // Jest would put a function of its own there.
    const { getBuiltinModule } = process;
    super(...parts);
    process.getBuiltinModule = getBuiltinModule;
    this.#transformer = parts[3];
    this.#testPath = parts[6];
  }

  /** Loads Jest's test framework, whose state is a suite's. */
  requireInternalModule(path) {
    const { AsyncLocalStorage } = asyncHooks;
    const storages = this.#storages;
    // From Node 22 it has only a getter, and cannot be assigned.
    const replaceWith = (value) => Object.defineProperty(asyncHooks, 'AsyncLocalStorage', { value });
    replaceWith(function () {
      return storages[storages.push(new AsyncLocalStorage()) - 1];
    });
    try {
      return require(path);
    } finally {
      replaceWith(AsyncLocalStorage);
      delete require.cache[path];
    }
  }

  unstable_importModule(path) {
    return this.#import(path, path);
  }

  getSourceMaps() {
    return sourceMaps;
  }

  teardown() {
    // Each one that stays enabled slows every later promise.
    for (const storage of this.#storages) storage.disable();
    super.teardown();
  }

  async #import(specifier, from) {
    // Two graphs that share a module cannot be linked at once.
    const linked = this.#linking.then(async () => {
      const module = await this.#load(specifier, from);
      if (module.status === 'unlinked') await module.link((name, { identifier }) => this.#load(name, identifier));
      return module;
    });
    this.#linking = linked.catch(() => {});
    await (await linked).evaluate();
    return linked;
  }

  #load(specifier, from) {
    if (specifier === '@jest/globals') return wrap(this.jestGlobals.cjsGlobals(this.#testPath));
    const name = locate(specifier, from);
    const isOurs = name.endsWith('.ts');
    const modules = isOurs && !LOADED_ONCE.test(name) ? this.#modules : workerModules;
    if (!modules.has(name)) modules.set(name, isOurs ? this.#compile(name) : import(name).then(wrap));
    return modules.get(name);
  }

  #compile(path) {
    const { code, sourceMapPath } = this.#transformer.transform(path, { supportsStaticESM: true });
    sourceMaps.set(path, sourceMapPath);
    return new SourceTextModule(code, {
      identifier: path,
      initializeImportMeta: (meta) => Object.assign(meta, { url: pathToFileURL(path).href, dirname: dirname(path) }),
      importModuleDynamically: (specifier) => this.#import(specifier, path),
    });
  }
}

/** The file of a workspace's module. A package's name stays as it is. */
function locate(specifier, from) {
  if (paths[specifier]) return resolve(paths[specifier][0]);
  if (specifier.startsWith('file:')) return fileURLToPath(specifier);
  if (!/^[./]/.test(specifier)) return specifier;
  const path = resolve(dirname(from), specifier);
  const file = [`${path}.ts`, `${path}/index.ts`, path].find(existsSync);
  if (!file) throw new Error(`Cannot find '${specifier}', which ${from} imports`);
  return file;
}

function wrap(exports) {
  return new SyntheticModule(Object.keys(exports), function () {
    for (const [name, value] of Object.entries(exports)) this.setExport(name, value);
  });
}
