import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import type { Environment } from '@toolgate/contracts';
import { EntryError } from './entry-error';

const REFERENCE = /\$\{([^{}]*)\}/g;

/** The `${…}` forms of Claude Code, Cursor and VS Code, for one server. */
export class ClientVariables {
  /** The variables whose values were taken, and those left for the gateway to fill in. */
  readonly read = new Set<string>();
  readonly deferred = new Set<string>();

  constructor(
    private readonly env: Environment,
    /** The project's folder, if the file belongs to one. */
    readonly workspace: string | undefined,
  ) {}

  /** Fills in each variable, from `own` before the environment. */
  resolve(text: string, own: Environment = {}): string {
    return this.replace(text, (name, fallback) => {
      const given = valueIn(own, name);
      if (given !== undefined) return this.resolve(given);
      const value = valueIn(this.env, name);
      if (value !== undefined) this.read.add(name);
      else if (fallback === undefined) throw new EntryError(`set the variable ${name}, and import again`);
      return value ?? fallback ?? '';
    });
  }

  /**
   * Rewrites each variable as `${NAME}`, for the gateway to fill in from the commands file. That file has no syntax for
   * defaults, so a default is written out if the variable is unset here.
   */
  defer(text: string): string {
    return this.replace(text, (name, fallback) => {
      if (fallback !== undefined && valueIn(this.env, name) === undefined) return fallback;
      this.deferred.add(name);
      return `\${${name}}`;
    });
  }

  private replace(text: string, variable: (name: string, fallback: string | undefined) => string): string {
    return text.replace(REFERENCE, (found, inside: string) => {
      if (inside === 'userHome') return homedir();
      if (inside === '/' || inside === 'pathSeparator') return sep;
      if (inside === 'workspaceFolder') return this.workspace ?? process.cwd();
      if (inside === 'workspaceFolderBasename') return basename(this.workspace ?? process.cwd());
      const [, input] = /^input:(.+)$/.exec(inside) ?? [];
      if (input) return variable(`INPUT_${input.toUpperCase().replace(/\W/g, '_')}`, undefined);
      const [, name, fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/.exec(inside) ?? [];
      if (name) return variable(name, fallback);
      throw new EntryError(`only its own client can fill in ${found}; write the value, or \${env:NAME}`);
    });
  }
}

function valueIn(env: Environment, name: string): string | undefined {
  return (Object.hasOwn(env, name) && env[name]) || undefined;
}
