import type { Arguments, Json } from '@toolgate/exact-json';
import { climbs, PLACEHOLDER, type Location, type ParameterPlan, type RequestPlan } from '../plan/request-plan';
import { isReservedName } from '../plan/reserved-names';
import { ArgumentError } from './argument-error';
import { buildBody } from './build-body';
import { encodeUnreserved, joinPairs, percentEncode, toPairs, toText, verbatim, type Pair } from './serialize';

/** Servers refuse a longer one, some by dropping the connection, which would leave a write unknown. */
const MAX_URL_LENGTH = 65_536;

/** The API's base URL, and the headers that each request has, with their names in lower case. */
export interface Base {
  url: string;
  headers: Readonly<Record<string, string>>;
}

export interface ApiRequest {
  method: string;
  url: string;
  /** To be sent on top of those of the base. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

type Given = ParameterPlan & { argument: string; value: Json };

/** Throws an `ArgumentError`. It relies on no schema, since a schema that will not compile is not checked. */
export function buildRequest(plan: RequestPlan, args: Arguments, base: Base): ApiRequest {
  const parameters = plan.parameters.map((each) => ({ ...each, argument: each.argument ?? each.name }));
  const known = new Set([...parameters.map(({ argument }) => argument), ...(plan.body ? ['body'] : [])]);
  const values = new Map(Object.entries(args.value));
  for (const name of values.keys()) if (!known.has(name)) throw new ArgumentError(name, 'is not one of this tool');
  const at = (location: Location): Given[] =>
    parameters
      .map((each) => ({ ...each, value: values.get(each.argument) ?? null }))
      .filter((each) => each.in === location && (each.value !== null || location === 'path'));

  const url = new URL(base.url);
  const [template = '', ...queryParts] = plan.path.split('?');
  const inPath = at('path');
  const fixedQuery = [url.search.slice(1), fill(queryParts.join('?'), inPath)].filter(Boolean).join('&');
  const query = pairsOf(plan, at('query'), [...new URLSearchParams(fixedQuery).keys()]);
  url.pathname = url.pathname.replace(/\/+$/, '') + fillPath(template, inPath);
  url.search = [fixedQuery, joinPairs(query, '&')].filter(Boolean).join('&');
  if (url.href.length > MAX_URL_LENGTH) {
    const [longest] = [...inPath, ...at('query')].sort((a, b) => textOf(b).length - textOf(a).length);
    throw new ArgumentError(longest?.argument ?? '', `makes the URL longer than ${MAX_URL_LENGTH} characters`);
  }

  const headers = new Map([['accept', plan.accept ?? '*/*']]);
  for (const given of at('header')) {
    const [name, text] = [given.name.toLowerCase(), toText(given.name, given.value, given, verbatim)];
    if (Object.hasOwn(base.headers, name)) throw new ArgumentError(given.argument, 'is set already. Leave it out');
    if (/[^\t\x20-\x7e]/.test(text)) throw new ArgumentError(given.argument, 'must be printable ASCII, on one line');
    headers.set(name, text);
  }
  const { cookie: stored = '' } = base.headers;
  const cookies = pairsOf(plan, at('cookie'), cookieNames(stored));
  if (cookies.length > 0) headers.set('cookie', [stored, joinPairs(cookies, '; ')].filter(Boolean).join('; '));

  const { body: bodyPlan } = plan;
  const body = bodyPlan && encoding('body', () => buildBody(bodyPlan, args));
  if (body) headers.set('content-type', body.contentType);
  return { method: plan.method, url: url.href, headers: Object.fromEntries(headers), body: body?.content };
}

export function cookieNames(header: string): string[] {
  return header.split(';').flatMap((cookie) => cookie.split('=', 1)[0]?.trim() || []);
}

function fillPath(template: string, given: readonly Given[]): string {
  const segments = template.split('/').map((segment) => {
    const filled = fill(segment, given);
    const culprit = climbs(filled) && given.find(({ name }) => segment.includes(`{${name}}`));
    if (culprit) throw new ArgumentError(culprit.argument, "is part of a path, so it may not be or hold '.' or '..'");
    return filled;
  });
  return segments.join('/');
}

function fill(template: string, given: readonly Given[]): string {
  return template.replace(PLACEHOLDER, (placeholder, name: string) => {
    const parameter = given.find((each) => each.name === name);
    if (!parameter) return placeholder;
    const text = textOf(parameter);
    // A server that decodes or trims before it routes would find another operation's path.
    if (parameter.value === null || /^(%2F|%5C|%20)*$/.test(text)) {
      throw new ArgumentError(parameter.argument, 'is part of a path, so it may not be missing or empty');
    }
    return text;
  });
}

function textOf(given: Given): string {
  return encoding(given.argument, () => toText(given.name, given.value, given, percentEncode));
}

/**
 * An exploded object names its own pairs. Those must not pass for a credential, for one of the `fixed` names, or for
 * another parameter, which a rule may read.
 */
function pairsOf(
  { parameters, credentials = [] }: RequestPlan,
  all: readonly Given[],
  fixed: readonly string[],
): Pair[] {
  const lower = (names: readonly string[]): Set<string> => new Set(names.map((name) => name.toLowerCase()));
  const reserved = lower([...fixed, ...credentials]);
  return all.flatMap((given) => {
    const others = lower(
      parameters.flatMap(({ name, in: at }) => (at === given.in && name !== given.name ? name : [])),
    );
    const encode = given.allowReserved ? encodeUnreserved : percentEncode;
    const pairs = encoding(given.argument, () => toPairs(given.name, given.value, given, encode));
    for (const [name] of pairs) {
      encoding(given.argument, () => percentEncode(name));
      // To many servers, `limit[]` and `limit[x]` are `limit`.
      const stem = name.replace(/(?<=.)\[.*/s, '').trim();
      const isOwn = name === given.name || name.startsWith(`${given.name}[`);
      const spellings = [name.toLowerCase(), stem.toLowerCase()];
      const isTaken = !isOwn && (isReservedName(given.in, stem) || spellings.some((each) => others.has(each)));
      if (isTaken || reserved.has(name.toLowerCase()) || (!isOwn && reserved.has(stem.toLowerCase()))) {
        throw new ArgumentError(given.argument, `may not set '${name.slice(0, 200)}'`);
      }
    }
    return pairs;
  });
}

function encoding<T>(argument: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof URIError ? new ArgumentError(argument, 'holds half of a surrogate pair') : error;
  }
}
