import { sourceInputSchema, type SourceInput } from '@toolgate/contracts';
import { outboundHeaderProblem } from '@toolgate/egress';
import { isJsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import type { ClientVariables } from './client-variables';
import { type LocalCommand, localCommand, readCommandLine, readEnv, readPassedOn } from './entry-command';
import { EntryError } from './entry-error';
import { EntryFields, pairs, parsed, text } from './entry-fields';
import { readToolLimits, requireNoUnknownLimit } from './entry-limits';
import { readOAuth } from './entry-oauth';
import { readTimeout } from './entry-timeout';
import type { FileSettings } from './file-settings';
import type { FoundServer } from './find-servers';
import { type Unwrapped, unwrapMcpRemote } from './unwrap-mcp-remote';

export interface Converted {
  source: SourceInput;
  command?: LocalCommand;
  /** What was changed or left out on the way. */
  notes: string[];
}

/** One entry while it is being converted. */
interface Conversion {
  server: FoundServer;
  fields: EntryFields;
  variables: ClientVariables;
  notes: string[];
  /** The names of what has no counterpart, beside the fields that are never read. */
  left: string[];
}

interface Remote {
  url: string;
  headers: Record<string, string>;
  sseOnly: boolean;
  oauth: object | undefined;
}

const transport = z
  .string()
  .trim()
  .regex(/^(stdio|local|remote|sse|http|streamable[-_]?http)$/i, 'must be stdio, http or sse')
  .transform((type) => type.toLowerCase());

/** A client's entry as a source. Throws an EntryError if it cannot be one. */
export function convertServer(server: FoundServer, settings: FileSettings, variables: ClientVariables): Converted {
  const { label, entry, format, tools } = server;
  if (!isJsonObject(entry)) throw new EntryError('must have a url or a command');
  const fields = new EntryFields(entry);
  for (const nested of ['transport', 'command', 'requestOptions']) fields.lift(nested);
  // These only name or sort the entry in its client.
  fields.all(z.unknown(), 'name', 'source', 'bundled');
  const conversion: Conversion = { server, fields, variables, notes: [], left: [] };
  const { notes, left } = conversion;

  readToolLimits(fields, format, tools);
  const types = fields.all(transport, 'type', 'transport', 'transportType');
  const streamable = fields.one(z.string(), 'httpUrl');
  const url = streamable || fields.one(z.string(), 'url', 'serverUrl', 'uri', 'baseUrl');
  const commandLine = readCommandLine(fields);
  if (!url === (commandLine.length === 0)) throw new EntryError('must have either a url or a command');
  const wrapped = unwrapMcpRemote(commandLine);
  const remote = url
    ? directRemote(conversion, url, !streamable && types.includes('sse'))
    : wrapped && wrappedRemote(conversion, wrapped);
  const target = remote ? remoteFields(conversion, remote) : { command: label };
  const command = remote ? undefined : localCommand(commandLine, fields, format, variables);

  const source = {
    ...target,
    description: fields.one(text, 'description') || null,
    timeout_seconds: readTimeout(fields, format, settings, notes),
    allowed_tools: tools.allowed,
    denied_tools: [...tools.denied],
  };
  requireNoUnknownLimit(fields);
  left.unshift(...fields.unread().map(({ path }) => path));
  notes.push(...tools.describe(), ...variables.describe());
  if (left.length > 0) notes.push(`Left out: ${left.join(', ')}.`);
  return { source: parsed(sourceInputSchema, source), command, notes };
}

function directRemote(
  { server: { format }, fields, variables, left }: Conversion,
  url: string,
  sseOnly: boolean,
): Remote {
  const own = new Map(format.isRemoteOnly ? Object.entries(readEnv(fields)) : []);
  if (format.isRemoteOnly) readPassedOn(fields);
  const fill = (value: string): string => variables.resolve(value, format.references, (name) => own.get(name));
  const entriesOf = (...spellings: string[]): [string, string][] =>
    fields.all(pairs, ...spellings).flatMap((given) => Object.entries(given));
  const tokens = [
    ...fields.all(text, 'bearer_token', 'apiKey').map(fill),
    ...fields.all(text, 'bearer_token_env_var').map((name) => variables.value(name)),
  ];
  const headers = [
    ...entriesOf('headers', 'http_headers').map(([name, value]) => [name, fill(value)] as const),
    ...entriesOf('env_http_headers').map(([name, variable]) => [name, variables.value(variable)] as const),
    ...tokens.filter(Boolean).map((token) => ['Authorization', `Bearer ${token}`] as const),
  ];
  // A later header replaces an earlier one, in whatever case.
  const byName = new Map(headers.map((header) => [header[0].toLowerCase(), header]));
  return {
    url: fill(url),
    headers: Object.fromEntries(byName.values()),
    sseOnly,
    oauth: readOAuth(fields, fill, left),
  };
}

/** `mcp-remote` fills in `${NAME}` itself, from the variables that the client gives it. */
function wrappedRemote(conversion: Conversion, wrapped: Unwrapped): Remote {
  const { server, fields, variables, notes, left } = conversion;
  const { references } = server.format;
  const unused = new Map(Object.entries(readEnv(fields)));
  const env = new Map(unused);
  readPassedOn(fields);
  const own = (name: string): string | undefined => {
    const value = env.get(name);
    unused.delete(name);
    return value && variables.resolve(value, references);
  };
  const fill = (value: string): string => variables.resolve(value, [...references, '${NAME}'], own);
  const filled = (values: object): [string, string][] =>
    Object.entries(values).map(([name, value]: [string, string]) => [
      name,
      typeof value === 'string' ? fill(value) : value,
    ]);

  const [url, headers, oauth] = [fill(wrapped.url), filled(wrapped.headers), filled(wrapped.oauth)];
  server.tools.deny(wrapped.ignoredTools);
  left.push(...wrapped.otherOptions, ...[...unused.keys()].map((name) => `env.${name}`));
  notes.push('It is reached directly, without mcp-remote.');
  if (oauth.length === 0) notes.push('If it uses OAuth, turn that on and connect it in the console.');
  if (wrapped.ignoredTools.length > 0) notes.push('Check the case of its denied tools, which mcp-remote ignored.');
  const { sseOnly } = wrapped;
  return {
    url,
    headers: Object.fromEntries(headers),
    sseOnly,
    oauth: oauth.length > 0 ? Object.fromEntries(oauth) : undefined,
  };
}

function remoteFields({ notes, left }: Conversion, { url, headers, sseOnly, oauth }: Remote): object {
  const isReserved = (name: string): boolean => outboundHeaderProblem(name, '') !== null;
  const names = Object.keys(headers);
  left.push(...names.filter(isReserved).map((name) => `the header ${name}`));
  const sent = Object.entries(headers).filter(([name]) => !isReserved(name));
  for (const [name, value] of sent) {
    const problem = outboundHeaderProblem(name, value.trim());
    if (problem) throw new EntryError(`headers.${name}: ${problem}`);
  }
  const hasToken = names.some((name) => name.toLowerCase() === 'authorization');
  if (oauth && hasToken) left.push('its OAuth settings, since it has an Authorization header');
  else if (oauth && !('grant_type' in oauth)) notes.push('It uses OAuth. Connect it in the console.');
  return {
    url: url.trim(),
    headers: Object.fromEntries(sent),
    transport: sseOnly ? 'sse' : 'auto',
    oauth: hasToken ? undefined : oauth,
  };
}
