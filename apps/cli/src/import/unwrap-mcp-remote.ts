import { EntryError } from './entry-error';

export interface Unwrapped {
  url: string;
  headers: Record<string, string>;
  sseOnly: boolean;
  /** The names of the options that have no counterpart. */
  otherOptions: string[];
}

const WRAPPER = /(^|[\\/])mcp-remote(@[^\\/]*|\.cmd)?$/;

/** The remote server behind a command line that runs `mcp-remote`. Null for any other command line. */
export function unwrapMcpRemote(commandLine: readonly string[]): Unwrapped | null {
  const start = commandLine.findIndex((word) => WRAPPER.test(word));
  if (start === -1) return null;
  const words = commandLine.slice(start + 1);
  const valuesOf = (option: string): string[] => words.filter((_, index) => words[index - 1] === option);
  const takesValue = (word = ''): boolean => word.startsWith('--') && !['--allow-http', '--debug'].includes(word);
  const url = words.find((word, index) => /^(https?:|\$\{)/.test(word) && !takesValue(words[index - 1]));
  if (!url) throw new EntryError('args: mcp-remote is given no URL');
  const headers = valuesOf('--header').map((header): [string, string] => {
    const [, name, value = ''] = /^([\w-]+):(.*)$/.exec(header) ?? [];
    if (!name) throw new EntryError("args: a --header must be 'Name: value'");
    return [name, value.trim()];
  });
  const options = words.flatMap((word) => /^--[\w-]+/.exec(word) ?? []);
  return {
    url,
    headers: Object.fromEntries(headers),
    sseOnly: valuesOf('--transport').includes('sse-only'),
    otherOptions: options.filter((option) => !['--header', '--transport', '--allow-http'].includes(option)),
  };
}
