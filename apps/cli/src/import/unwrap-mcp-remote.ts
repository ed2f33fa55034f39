import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { EntryError } from './entry-error';

export interface Unwrapped {
  url: string;
  headers: Record<string, string>;
  sseOnly: boolean;
  ignoredTools: string[];
  /** Fields of a source's `oauth`. */
  oauth: Record<string, unknown>;
  /** The names of the options that have no counterpart. */
  otherOptions: string[];
}

const WRAPPER = /(^|[\\/])mcp-remote(@[^\\/]*|\.cmd)?$/;
const TAKES_URL = ['--resource', '--header', '--host', '--static-oauth-client-info', '--static-oauth-client-metadata'];

/** The remote server behind a command line that runs `mcp-remote`. Null for any other command line. */
export function unwrapMcpRemote(commandLine: readonly string[]): Unwrapped | null {
  const start = commandLine.findIndex((word) => WRAPPER.test(word));
  if (start === -1) return null;
  const words = commandLine.slice(start + 1).flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const used = new Set(['--allow-http']);
  const valuesOf = (option: string): string[] => {
    used.add(option);
    return words.filter((_, index) => words[index - 1] === option);
  };
  /** The option may name a file instead, and is then left out. */
  const objectOf = (option: string): JsonObject =>
    words[words.indexOf(option) + 1]?.startsWith('@') ? {} : jsonOption(option, valuesOf(option)[0] ?? '{}');
  const pairsOf = (option: string, form: RegExp, shape: string): Record<string, string> =>
    Object.fromEntries(
      valuesOf(option).map((pair) => {
        const [, name, value = ''] = form.exec(pair) ?? [];
        if (!name) throw new EntryError(`args: a ${option} must be '${shape}'`);
        return [name, value.trim()];
      }),
    );

  const url = words.find((word, at) => /^(https?:|\$|\{env:)/.test(word) && !TAKES_URL.includes(words[at - 1] ?? ''));
  if (!url) throw new EntryError('args: mcp-remote is given no URL');
  const { client_id, client_secret } = objectOf('--static-oauth-client-info');
  const { scope } = objectOf('--static-oauth-client-metadata');
  const [resource] = valuesOf('--resource');
  used.add('--disable-resource-parameter');
  const oauth = {
    client_id,
    client_secret,
    scope,
    resource: words.includes('--disable-resource-parameter') ? false : resource,
  };
  return {
    url,
    headers: pairsOf('--header', /^([\w-]+):(.*)$/, 'Name: value'),
    sseOnly: valuesOf('--transport').includes('sse-only'),
    ignoredTools: valuesOf('--ignore-tool'),
    oauth: Object.fromEntries(Object.entries(oauth).filter(([, value]) => value !== undefined)),
    otherOptions: words.filter((word) => /^--[\w-]+$/.test(word) && !used.has(word)),
  };
}

function jsonOption(option: string, text: string): JsonObject {
  try {
    const value = JSON.parse(text) as JsonObject;
    if (isJsonObject(value)) return value;
  } catch {
    // The parser's message would quote the text, which may hold a secret.
  }
  throw new EntryError(`args: ${option} must be a JSON object`);
}
