import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import type { Environment } from '@toolgate/contracts';
import { EntryError } from './entry-error';

const FORMS = {
  '${{ NAME }}': String.raw`\$\{\{ *(?<doubled>[^{} ]*) *\}\}`,
  '${NAME}': String.raw`\$\{(?<braced>[^{}]*)\}`,
  '{env:NAME}': String.raw`\{(?<prefixed>(?:env|file):[^{}]*)\}`,
  $NAME: String.raw`\$(?<bare>[A-Za-z_]\w*)`,
};
export type ReferenceForm = keyof typeof FORMS;

/** What some client would fill in. A `$` inside a word is more likely part of a password. */
const ANY_REFERENCE = /\$\{[^{}]*\}|\{(env|file):[^{}]*\}|(?<![\w$])\$[A-Z_][A-Z\d_]+\b|%[A-Z_]{3,}%/;
const MAX_FILE_BYTES = 65_536;

/** What references in a file are relative to. */
export interface Surroundings {
  env: Environment;
  /** The folder of the file itself. */
  folder: string;
  /** The project's folder, if the file belongs to one. */
  workspace: string | undefined;
  /** The default of a VS Code input, by its id. */
  inputDefault: (id: string) => string | undefined;
}

type Reference = { text: string } | { file: string } | { name: string; fallback?: string };

/** Fills in the references of one server, in the forms that its client knows. */
export class ClientVariables {
  private readonly read = new Set<string>();
  private readonly deferred = new Set<string>();
  private hasUnfilled = false;

  constructor(private readonly around: Surroundings) {}

  get workspace(): string | undefined {
    return this.around.workspace;
  }

  /** Fills in each reference now, from `own` before the environment. */
  resolve(
    text: string,
    forms: readonly ReferenceForm[],
    own: (name: string) => string | undefined = () => undefined,
  ): string {
    return this.replace(text, forms, String, (reference) =>
      'file' in reference
        ? this.fileText(reference.file)
        : (own(reference.name) ?? this.value(reference.name, reference.fallback)),
    );
  }

  value(name: string, fallback?: string): string {
    const value = valueIn(this.around.env, name);
    if (value !== undefined) this.read.add(name);
    else if (fallback === undefined) throw new EntryError(`set the variable ${name}, and import again`);
    return value ?? fallback ?? '';
  }

  /**
   * The text as the commands file has it, with each variable as `${NAME}` for the gateway to fill in. That file has no
   * syntax for defaults or files. So a default is written out if the variable is unset here, and so is a file's text
   * where the result `isMasked` in print.
   */
  defer(text: string, forms: readonly ReferenceForm[], isMasked = false): string {
    const literal = (plain: string): string => plain.replace(/\$\{\w+\}/g, (found) => `$${found}`);
    return this.replace(text, forms, literal, (reference) => {
      if ('file' in reference) {
        if (isMasked) return literal(this.fileText(reference.file));
        throw new EntryError('a command line cannot take the text of a file; use a variable');
      }
      const { name, fallback } = reference;
      return fallback !== undefined && valueIn(this.around.env, name) === undefined
        ? literal(fallback)
        : this.passOn(name);
    });
  }

  /** A reference for the gateway to fill in. */
  passOn(name: string): string {
    if (!/^\w+$/.test(name)) throw new EntryError("a variable's name must be letters, digits and _");
    this.deferred.add(name);
    return `\${${name}}`;
  }

  describe(): string[] {
    return [
      this.read.size > 0 && `It takes the value of ${[...this.read].join(', ')}.`,
      this.deferred.size > 0 && `The gateway needs ${[...this.deferred].join(', ')} set.`,
      this.hasUnfilled &&
        'A value looks like a variable that its client does not fill in, and is taken as written. --from names another client.',
    ].filter((note) => typeof note === 'string');
  }

  private replace(
    text: string,
    forms: readonly ReferenceForm[],
    literal: (plain: string) => string,
    fill: (reference: Exclude<Reference, { text: string }>) => string,
  ): string {
    const plain = (part: string): string => {
      this.hasUnfilled ||= ANY_REFERENCE.test(part);
      return literal(part);
    };
    const pattern = [...new Set(forms)].map((form) => FORMS[form]).join('|') || '(?!)';
    let [result, end] = ['', 0];
    for (const { 0: found, index, groups = {} } of text.matchAll(new RegExp(pattern, 'g'))) {
      const reference = this.meaningOf(found, groups);
      result += plain(text.slice(end, index)) + ('text' in reference ? literal(reference.text) : fill(reference));
      end = index + found.length;
    }
    return result + plain(text.slice(end));
  }

  private meaningOf(found: string, { doubled, braced, prefixed, bare }: Record<string, string | undefined>): Reference {
    const { env, folder, workspace = process.cwd(), inputDefault } = this.around;
    // Gemini CLI leaves an unset one as it is, which keeps a password such as pa$word whole.
    if (bare) return /[a-z]/.test(bare) && valueIn(env, bare) === undefined ? { text: found } : { name: bare };
    const inside = braced ?? prefixed ?? doubled?.replace(/^secrets\./, 'env:').replace(/^inputs\./, 'input:') ?? '';
    if (inside === 'userHome') return { text: homedir() };
    if (inside === '/' || inside === 'pathSeparator') return { text: sep };
    if (/^(workspace(Folder|Root|Path)|CLAUDE_PROJECT_DIR)$/.test(inside)) return { text: workspace };
    if (inside === 'workspaceFolderBasename') return { text: basename(workspace) };
    if (inside === 'extensionPath') return { text: folder };
    const [, kind, id] = /^(input|file):(.+)$/.exec(inside) ?? [];
    if (id && kind === 'file') return { file: id };
    if (id) return { name: `INPUT_${id.toUpperCase().replace(/\W/g, '_')}`, fallback: inputDefault(id) };
    const [, name, fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/.exec(inside) ?? [];
    if (name) return { name, fallback };
    throw new EntryError(`only its own client can fill in ${found}; write the value, or use an environment variable`);
  }

  private fileText(given: string): string {
    const path = resolve(this.around.folder, withHome(given));
    try {
      const stats = statSync(path);
      if (!stats.isFile() || stats.size > MAX_FILE_BYTES)
        throw new EntryError(`${path} is not a file of at most 64 KiB`);
      this.read.add(`the file ${path}`);
      return readFileSync(path, 'utf8').trim();
    } catch (error) {
      if (error instanceof EntryError) throw error;
      throw new EntryError(`${path} cannot be read (${(error as NodeJS.ErrnoException).code})`);
    }
  }
}

export const withHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, homedir);

function valueIn(env: Environment, name: string): string | undefined {
  return (Object.hasOwn(env, name) && env[name]) || undefined;
}
